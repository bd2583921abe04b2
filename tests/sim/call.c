/* What every call goes through: the lock, the refusals common to all, and injected failures. */
#include "tests/sim/sim.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Sleepers use semaphores: a signal handler on top of one would block a condition variable. */
static struct sleeper {
    sem_t woken;
    struct sleeper *next;
} * sleepers;
static bool initialised, forked, shut_down;
static _Thread_local bool in_slow_call;
_Thread_local bool sim_in_callback;

static struct {
    char name[64];
    CUresult code;
    long period, calls;
} failure;

enum { FUNCTION_LIMIT = 256 };
static struct call_count {
    const char *name;
    size_t calls;
} call_counts[FUNCTION_LIMIT];

void sim_lock(void)
{
    pthread_mutex_lock(&lock);
}

void sim_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void sim_wait(void)
{
    struct sleeper sleeper = {.next = sleepers};
    sem_init(&sleeper.woken, 0, 0);
    sleepers = &sleeper;
    sim_unlock();
    /* The real driver spins, which is no cancellation point. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (sem_wait(&sleeper.woken) != 0) {
    }
    pthread_setcancelstate(cancel_state, NULL);
    sim_lock();
} // NOLINT(clang-analyzer-core.StackAddressEscape): sim_wake() has unlisted it

void sim_wake(void)
{
    for (; sleepers; sleepers = sleepers->next)
        sem_post(&sleepers->woken);
}

static void pause_if_slow(void)
{
    if (in_slow_call)
        usleep(50000);
}

static bool names(const char *variable, const char *function)
{
    return strcmp(getenv(variable) ?: "", function) == 0;
}

/* Each function passes its __func__, so the address identifies the name. */
static void count_call(const char *name)
{
    struct call_count *count = call_counts;
    while (count->name && count->name != name)
        if (++count == call_counts + FUNCTION_LIMIT - 1)
            abort();
    count->name = name;
    count->calls++;
}

EXPORT size_t sim_calls_of(const char *name)
{
    size_t calls = 0;
    sim_lock();
    for (const struct call_count *count = call_counts; count->name; count++)
        calls += strcmp(count->name, name) == 0 ? count->calls : 0;
    sim_unlock();
    return calls;
}

CUresult sim_enter(const char *name, enum needs needs)
{
    while (names("SIM_STUCK", name))
        pause();
    in_slow_call = names("SIM_SLOW", name);
    pause_if_slow();
    CUresult refusal = sim_meet_checkpoint(name);
    sim_lock();
    count_call(name);
    if (refusal)
        return refusal;
    if (!initialised || forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (shut_down)
        return CUDA_ERROR_DEINITIALIZED;
    if (sim_in_callback)
        return CUDA_ERROR_NOT_PERMITTED;
    if (failure.period && strcmp(name, failure.name) == 0 && ++failure.calls % failure.period == 0)
        return failure.code;
    if (needs == NEEDS_INIT)
        return CUDA_SUCCESS;
    CUcontext current = sim_current();
    if (!current)
        return needs == NEEDS_CONTEXT ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
    return current->alive ? current->owner->fault : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

void sim_leave(const CUresult *unused)
{
    (void)unused;
    sim_unlock();
    pause_if_slow();
}

static void before_fork(void)
{
    sim_lock();
    sim_share_pinned_memory();
    sim_unlock();
}

static void in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    forked = true;
}

/* As on the real driver, exit handlers that are older than cuInit() find it gone. */
static void at_exit(void)
{
    sim_lock();
    shut_down = true;
    sim_unlock();
}

static void read_failure(const char *text)
{
    size_t length = strcspn(text, ",");
    if (length >= sizeof failure.name || !text[length])
        abort();
    memcpy(failure.name, text, length);
    char *rest = NULL;
    failure.code = (CUresult)strtol(text + length + 1, &rest, 10);
    failure.period = strtol(rest + 1, NULL, 10);
}

EXPORT CUresult cuInit(unsigned flags)
{
    if (names("SIM_SLOW", __func__))
        usleep(100000);
    sim_lock();
    const char *text = getenv("SIM_FAIL");
    if (!initialised && text)
        read_failure(text);
    if (!initialised) {
        pthread_atfork(before_fork, NULL, in_child);
        atexit(at_exit);
    }
    initialised = true;
    sim_unlock();
    return forked ? CUDA_ERROR_NOT_INITIALIZED : flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
