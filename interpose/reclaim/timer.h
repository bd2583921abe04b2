/*
 * What the reclaimer does as time passes. It samples counters at each tick, so that no call of the
 * program's has to note the time.
 */
#pragma once

#include "interpose/state/state.h"

/* A timer starts zeroed. */
struct timer {
    uint64_t next_tick; /* on clock_nanoseconds() */
    uint64_t ticks;
    uint64_t clocks[MEMORY_COUNT][TICKS_TO_AGE]; /* each budget's, at the last few ticks */

    /* For GPUPOOL_IDLE_RELEASE. */
    uint64_t activity, quiet_since;
    bool has_emptied; /* since the last activity */
};

/* Whether the account has a cache that time, or another process, can make go back. */
static inline bool timer_covers(const struct account *account)
{
    const struct budget *budget = &account->budget;
    if (budget->is_reclaimable && settings.sharing && budget_has_cache(budget))
        return true;
    return budget_has_idle(budget) &&
           (budget->tracks_available || settings.idle_release.nanoseconds);
}

/* Whether a later tick could return anything. */
NEEDS_LOCK bool timer_is_needed(const struct timer *timer, bool main_thread_has_ended);

/* Makes a tick if one is due. */
MAY_DROP_LOCK void timer_tick(struct timer *timer);

/* Puts the next tick off by a step. */
void timer_postpone(struct timer *timer);
