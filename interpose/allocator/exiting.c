/*
 * The CUDA runtime frees its own state at exit, and a thread that is running inside it then can
 * crash. Without the pool a thread that allocates is nearly always asleep in the driver instead.
 * So that it is no worse off with the pool, it sleeps here until most exits would be over.
 */
#include "interpose/allocator/exiting.h"

#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/checks/inspect.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/state/card_use.h"
#include "interpose/state/context.h"

static _Thread_local bool is_exiting_thread;
static _Atomic uint64_t pause_ends; /* one time for all, or stopping threads in turn would add up */

void exiting_pause(void)
{
    if (!atomic_load_explicit(&state.exiting, memory_order_relaxed) || is_exiting_thread)
        return;
    uint64_t now = clock_nanoseconds();
    if (now < pause_ends)
        thread_sleep(pause_ends - now);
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
    if (has_memory)
        inspect_at_exit();
}
