#include "interpose/state.h"

#include "interpose/driver.h"
#include "interpose/thread.h"
#include "report/clock.h"
#include "report/log.h"

enum { EXIT_PATIENCE_SECONDS = 2 };

/* In thread_relax() calls: about one microsecond, and a hundred. */
enum { FIRST_BACKOFF = 32, LAST_BACKOFF = 2048 };

#define INITIAL_STATE                                                          \
    {                                                                          \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER \
    }

struct state state = INITIAL_STATE;

static _Thread_local unsigned own_teardowns;

/*
 * The lock is held for tens of nanoseconds, but moving the records to another core takes ten times
 * that. A thread that stays away for a while lets the holder make many calls at full speed.
 */
__attribute__((noinline)) static void lock_with_backoff(void)
{
    for (unsigned backoff = FIRST_BACKOFF; backoff <= LAST_BACKOFF; backoff *= 2) {
        for (unsigned i = 0; i < backoff; i++)
            thread_relax();
        if (pthread_mutex_trylock(&state.lock) == 0)
            return;
    }
    pthread_mutex_lock(&state.lock);
}

void state_lock(void)
{
    if (pthread_mutex_trylock(&state.lock) != 0)
        lock_with_backoff();
}

void state_unlock(void)
{
    pthread_mutex_unlock(&state.lock);
}

bool state_lock_for_exit(void)
{
    struct timespec deadline = deadline_in(EXIT_PATIENCE_SECONDS);
    return pthread_mutex_timedlock(&state.lock, &deadline) == 0;
}

void state_enter(void)
{
    state_lock();
    state_await_teardown();
}

void state_wait(void)
{
    /* A thread cancelled here would take the lock with it. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_wait(&state.changed, &state.lock);
    pthread_setcancelstate(cancel_state, NULL);
}

void state_count_down(unsigned *count)
{
    if (--*count == 0)
        pthread_cond_broadcast(&state.changed);
}

/* The teardown itself may be waiting for a stream callback to return. */
void state_await_teardown(void)
{
    while (state.teardowns > own_teardowns && !driver_is_in_callback())
        state_wait();
}

void state_begin_teardown(void)
{
    state.teardowns++;
    own_teardowns++;
    while (state_is_using_contexts())
        state_wait();
}

void state_end_teardown(void)
{
    own_teardowns--;
    state_count_down(&state.teardowns);
}

bool state_begin_exit(void)
{
    state.exiting = true;
    struct timespec deadline = deadline_in(EXIT_PATIENCE_SECONDS);
    while (state_is_using_contexts() || state.teardowns > 0)
        if (pthread_cond_timedwait(&state.changed, &state.lock, &deadline) != 0)
            return false;
    return true;
}

void state_stop_pooling(const char *reason, const char *detail)
{
    state_lock();
    bool was_stopped = state.stopped;
    state.stopped = true;
    state_unlock();
    if (!was_stopped)
        log_warning("%s%s; nothing more is pooled", reason, detail);
}

/* A parent's records may be half changed, so cannot be freed. Leak checkers can see them here. */
__attribute__((used)) static struct state inherited;

void state_reset(void)
{
    if (state.contexts)
        inherited = state;

    bool stopped = state.stopped; /* the child inherits the addresses that got round the hooks */
    state = (struct state)INITIAL_STATE;
    state.stopped = stopped;
}
