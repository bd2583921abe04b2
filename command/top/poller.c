#include "command/top/poller.h"

#include "base/thread.h"
#include "base/timeouts.h"

#include <sys/param.h>

static void publish(struct poller *poller, void *reading)
{
    pthread_mutex_lock(&poller->lock);
    void *untaken = poller->reading;
    poller->reading = reading;
    poller->is_new = true;
    poller->answered = clock_nanoseconds();
    pthread_mutex_unlock(&poller->lock);
    poller->discard(untaken);
}

/* Even a slow reading is followed by a pause, which leaves the core to the jobs. */
static void *repeat(void *data)
{
    struct poller *poller = data;
    for (;;) {
        uint64_t start = clock_nanoseconds();
        publish(poller, poller->read());
        thread_sleep(TOP_PERIOD - MIN(clock_nanoseconds() - start, TOP_PERIOD / 2));
    }
    return NULL;
}

bool poller_start(struct poller *poller)
{
    pthread_mutex_init(&poller->lock, NULL);
    poller->answered = clock_nanoseconds();
    return thread_start_own(repeat, poller, NULL);
}

bool poller_take(struct poller *poller, void **reading)
{
    pthread_mutex_lock(&poller->lock);
    bool is_new = poller->is_new;
    void *taken = poller->reading;
    poller->reading = NULL;
    poller->is_new = false;
    pthread_mutex_unlock(&poller->lock);
    if (is_new) {
        poller->discard(*reading);
        *reading = taken;
    }
    return is_new;
}

uint64_t poller_silence(struct poller *poller)
{
    pthread_mutex_lock(&poller->lock);
    uint64_t silence = clock_nanoseconds() - poller->answered;
    pthread_mutex_unlock(&poller->lock);
    return silence;
}
