/*
 * The thread that returns memory between the program's calls: with age, when memory fills up,
 * after GPUPOOL_IDLE_RELEASE, and when a neighbour asks. It runs only while something is cached.
 */
#pragma once

#include "interpose/reclaim/timer.h"
#include "interpose/state/process_entry.h"

/* These three are entered with the lock held, and drop it. This one has the keeper trim at once. */
void keeper_rouse(void);

/* After adding to the account's cache. */
static inline void keeper_watch_or_rouse(const struct account *account, bool must_trim)
{
    notice_update(account);
    if (must_trim || (!state.keeper_runs && timer_covers(account)))
        keeper_rouse();
    else
        state_unlock();
}

static inline void keeper_watch(const struct account *account)
{
    keeper_watch_or_rouse(account, false);
}

/* Call it on the main thread, after whose end the keeper stays only for what it has to time. */
void keeper_follow_main_thread(void);

/* Waits briefly if the keeper has been created and does not run yet. */
void keeper_prepare_for_fork(void);

/* Without the lock, as exit begins. Has a large device cache returned, for the neighbours' sake. */
void keeper_repay_loans(void);

/* Without the lock. Waits briefly for a keeper to end that has nothing left to do. */
void keeper_dismiss(void);
