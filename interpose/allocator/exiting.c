/*
 * The CUDA runtime frees its own state at exit, and a thread that is running inside it then can
 * crash. Without the pool a thread that allocates is nearly always asleep in the driver instead.
 * So that it is no worse off with the pool, it sleeps once here, for longer than most exits take.
 */
#include "interpose/allocator/exiting.h"

#include "base/thread.h"
#include "interpose/allocator/keeper.h"
#include "interpose/checks/inspect.h"
#include "interpose/state/card_use.h"

enum { PAUSE_NANOSECONDS = 20000000 };

static _Thread_local bool may_run_on;

void exiting_give_way(void)
{
    if (!atomic_load_explicit(&state.exiting, memory_order_relaxed) || may_run_on)
        return;
    may_run_on = true;
    thread_sleep(PAUSE_NANOSECONDS);
}

/* From here on calls go to the driver, which knows how to shut down under its own. */
void exiting_begin(void)
{
    may_run_on = true;
    card_use_measure();
    if (!state_is_interrupted())
        keeper_repay_loans();
    if (!state_enter_or_give_up())
        return;
    state.exiting = true;
    bool has_memory = state.contexts != NULL; /* a forked child has none */
    state_unlock();
    keeper_dismiss();
    if (has_memory)
        inspect_at_exit();
}
