#include "interpose/allocator/idle.h"

#include "base/clock.h"
#include "base/thread.h"
#include "interpose/allocator/cache.h"
#include "report/log.h"

/* The thread samples a counter this often in each period, so that no call has to read a clock. */
enum { SAMPLES = 4 };

static uint64_t read_activity(void)
{
    state_lock();
    uint64_t activity = state.activity;
    state_unlock();
    return activity;
}

static uint64_t sleep_until_idle(void)
{
    uint64_t step = settings.idle_release / SAMPLES;
    struct timespec pause = {(time_t)(step / SECOND), (long)(step % SECOND)};
    uint64_t seen = read_activity();
    for (int quiet = 0; quiet < SAMPLES;) {
        nanosleep(&pause, NULL);
        uint64_t activity = read_activity();
        quiet = activity == seen ? quiet + 1 : 0;
        seen = activity;
    }
    return seen;
}

/* Ends once the cache is gone, so as not to keep alive a process whose own threads are done. */
static void *watch(void *unused)
{
    for (bool again = true; again;) {
        uint64_t seen = sleep_until_idle();
        /* Without context events the GPU never looks idle, and the cache would stay for ever. */
        unsigned waits_for = driver_exports.cuCtxRecordEvent ? 0 : ~0U;
        struct emptying emptying = {.waits_for = waits_for, .ends_at_exit = true};
        cache_empty(&emptying);
        state_lock();
        again = state.activity != seen || (emptying.was_too_busy && !state.stopped);
        state.idle_thread_runs = again;
        state_unlock();
    }
    return unused;
}

RARE static void start_watching(void)
{
    if (!state_enter_or_give_up()) /* this may be a stream callback */
        return;
    bool runs = state.idle_thread_runs;
    state.idle_thread_runs = true;
    state.activity++; /* a thread that is about to end must not miss this addition */
    state_unlock();
    if (!runs && !thread_start_own(watch, NULL, NULL))
        log_warning("GPUPOOL_IDLE_RELEASE: cannot start a thread; the cache is kept");
}

void idle_watch(void)
{
    if (settings.idle_release)
        start_watching();
}

static void *trim(void *unused)
{
    state_lock();
    /* From here on, a block that this pass may miss gets a pass of its own. */
    state.trim_is_due = false;
    FOR_EACH_CONTEXT_ID (id)
        if (!state.exiting)
            cache_trim(context_find(id)->heaps[MEMORY_DEVICE].account, id);
    state_unlock();
    return unused;
}

void idle_trim_soon(void)
{
    if (!atomic_exchange(&state.trim_is_due, true) && !thread_start_own(trim, NULL, NULL))
        state.trim_is_due = false; /* the next free trims */
}
