/* This process's notice. It is on the board only while the keeper runs, and otherwise private. */
#pragma once

#include "base/clock.h"
#include "interpose/state/state.h"

/* The longest that a query or an exit waits for one of the keeper's releases. */
enum { NOTICE_RELEASE_TIME = 100 * MILLISECOND };

/* Without the lock. Notes that the process uses this GPU. */
void notice_add_gpu(CUdevice device);

/* Without the lock. gpu_uuid(), which a checkpointed process can no longer ask the driver for. */
CUuuid notice_uuid_of(CUdevice device);

/* Without the lock. board_visit(), unless GPUPOOL_SHARING is off. */
void notice_visit_neighbours(board_visitor *visit, void *data);

static inline struct loan *notice_loan_on(int device)
{
    return &state.notice->gpus[device].loan;
}

static inline size_t notice_bytes_of(const struct budget *budget)
{
    return budget->is_lent ? budget_returnable(budget) + budget->leaving_page_bytes : 0;
}

/* With the lock held, after a change to the account's cache. One loan covers a GPU's kinds. */
static inline void notice_update(const struct account *account)
{
    const struct budget *budget = &account->budget;
    if (!budget->is_lent)
        return;
    size_t bytes = notice_bytes_of(budget);
    size_t ready_bytes = budget->returns_at_once ? bytes : 0;
    FOR_EACH_PARTNER (budget, partner) {
        bytes += notice_bytes_of(partner);
        ready_bytes += partner->returns_at_once ? notice_bytes_of(partner) : 0;
    }
    struct loan *loan = notice_loan_on(account->memory.device);
    atomic_store_explicit(&loan->bytes, bytes, memory_order_relaxed);
    atomic_store_explicit(&loan->ready_bytes, ready_bytes, memory_order_relaxed);
}

/*
 * These two need the lock and may drop it. They are for the keeper, and for the thread that is
 * about to start it. Posting again replaces a notice that neighbours can no longer see.
 */
void notice_post(void);
void notice_withdraw(void);

/* Tells those who wait for the keeper that it has not stopped. */
static inline void notice_note_progress(bool is_working)
{
    state.notice->seen_at = clock_read(BOARD_CLOCK);
    state.notice->is_working = is_working;
}

/* The program cannot know when the keeper releases, so its queries are told to wait meanwhile. */
static inline void notice_settles_in(uint64_t nanoseconds)
{
    if (!this_thread.is_keeper)
        return;
    notice_note_progress(true);
    state.notice->settles_at = clock_read(BOARD_CLOCK) + nanoseconds;
}

/* With the lock held. Whether so much is on offer that a neighbour may be counting on it. */
bool notice_has_large_loan(void);

/* Without the lock, as the process ends. */
void notice_leave(void);
