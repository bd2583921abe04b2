/*
 * The CUDA runtime frees its own state at exit, and a thread that is running inside it then can
 * crash. Without the pool a thread that allocates is nearly always asleep in the driver instead.
 * So that it is no worse off with the pool, it sleeps here until most exits would be over, and the
 * exit gives it time to get here.
 */
#include "interpose/allocator/exiting.h"

#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/checks/inspect.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/state/card_use.h"
#include "interpose/state/context.h"

static _Thread_local bool is_exiting_thread, is_caller;
static atomic_size_t caller_count;  /* of the threads that have ever allocated or freed */
static _Atomic uint64_t pause_ends; /* one time for all, or stopping threads in turn would add up */

void exiting_pause(void)
{
    if (!is_caller) {
        is_caller = true;
        caller_count++;
    }
    if (!atomic_load_explicit(&state.exiting, memory_order_relaxed) || is_exiting_thread)
        return;
    uint64_t now = clock_nanoseconds();
    if (now < pause_ends)
        thread_sleep(pause_ends - now);
}

/* A thread that was preempted between two calls is in no hook, so nothing shows where it is. */
static void let_other_callers_reach_the_pause(void)
{
    if (caller_count > (is_caller ? 1 : 0))
        thread_sleep(EXIT_DELAY);
}

/* From here on calls go to the driver, which knows how to shut down under its own. */
void exiting_begin(void)
{
    is_exiting_thread = true;
    card_use_measure();
    if (!state_is_interrupted())
        reclaimer_return_cache();
    if (!state_lock_or_give_up())
        return;
    pause_ends = clock_nanoseconds() + EXIT_PAUSE;
    state.exiting = true;
    bool has_memory = context_first() != NULL; /* a forked child has none */
    state_unlock();
    reclaimer_stop();
    if (!has_memory)
        return;
    inspect_at_exit();
    let_other_callers_reach_the_pause();
}
