/*
 * What the keeper does as time passes. It samples counters at each tick, so that no call of the
 * program's has to note the time. All of these need the lock.
 */
#pragma once

#include "interpose/state/state.h"

/* A zeroed timer is paused. */
struct timer {
    uint64_t next_tick; /* on clock_nanoseconds(); 0 while it is paused */
    uint64_t ticks;
    uint64_t clocks[MEMORY_COUNT][TICKS_TO_AGE]; /* each budget's, at the last few ticks */

    /* For GPUPOOL_IDLE_RELEASE. */
    uint64_t activity, quiet_since;
    bool has_emptied; /* since the last activity */
};

/* Whether time alone can make the account's cache go back. */
static inline bool timer_covers(const struct account *account)
{
    return account->ages || account->budget.minds_room || settings.idle_release.nanoseconds;
}

/* Whether a later tick could return anything. */
bool timer_is_needed(const struct timer *timer);

/* Makes a tick if one is due, and says so. It may drop the lock. A paused timer starts. */
bool timer_tick(struct timer *timer);

static inline void timer_pause(struct timer *timer)
{
    timer->next_tick = 0;
}
