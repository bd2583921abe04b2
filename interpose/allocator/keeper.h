/*
 * The thread that returns memory between the program's calls: with age, when the GPU fills up,
 * after GPUPOOL_IDLE_RELEASE, and when a neighbour asks. It runs only while something is cached.
 */
#pragma once

#include "interpose/allocator/timer.h"
#include "interpose/state/notice.h"

/* These two are entered with the lock held, and drop it. This one has the keeper trim at once. */
void keeper_rouse(void);

static inline enum watch keeper_watch_for(const struct account *account)
{
    return timer_covers(account) ? WATCH_TIME : account->loan ? WATCH_REQUESTS : WATCH_NONE;
}

/* After adding to the account's cache. */
static inline void keeper_watch(const struct account *account)
{
    notice_update(account);
    if (state.watch == WATCH_TIME || state.watch >= keeper_watch_for(account))
        state_unlock();
    else
        keeper_rouse();
}

/* Call it on the main thread, after whose end the keeper stays only for what it has to time. */
void keeper_follow_main_thread(void);

/* Waits briefly if the keeper has been created and does not run yet. */
void keeper_prepare_for_fork(void);

/* Without the lock, as exit begins. Has the device caches returned, if there are neighbours. */
void keeper_repay_loans(void);

/* Without the lock, once the process is exiting: the driver is about to shut down. */
void keeper_dismiss(void);
