/*
 * The thread that returns memory between the program's calls: with age, when memory fills up,
 * after GPUPOOL_IDLE_RELEASE, and when a neighbour asks. It runs only while something is cached,
 * or frequent queries keep the neighbours' entries mapped.
 */
#pragma once

#include "interpose/state/process_entry.h"

/* After adding to the account's cache. With `must_trim`, the reclaimer trims at once. */
MAY_DROP_LOCK void reclaimer_watch_or_wake(const struct account *account, bool must_trim);

MAY_DROP_LOCK static inline void reclaimer_watch(const struct account *account)
{
    reclaimer_watch_or_wake(account, false);
}

/* After making something other than a cache that has to age. */
MAY_DROP_LOCK void reclaimer_wake(void);

/*
 * After a query has left mappings (listing.h). They go at the reclaimer's next tick, or at once if
 * it does not run and such queries are too few to pay for its start.
 */
WITHOUT_LOCK void reclaimer_watch_listing(void);

/* Runs on the main thread, after whose end the reclaimer stays only for what it has to time. */
void reclaimer_watch_main_thread(void);

/* Waits briefly if the reclaimer has been created and does not run yet. */
void reclaimer_prepare_for_fork(void);

/* As exit begins. Has a large device cache returned, for the neighbours' sake. */
WITHOUT_LOCK void reclaimer_return_cache(void);

/* Waits briefly for a reclaimer to end that has nothing left to do. */
WITHOUT_LOCK void reclaimer_stop(void);
