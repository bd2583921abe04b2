/* This process's notice on the board. Where there is no board, the notice is private. */
#pragma once

#include "base/clock.h"
#include "interpose/state/state.h"

/* The longest that a query or an exit waits for one of the keeper's releases. */
enum { NOTICE_RELEASE_TIME = 100 * MILLISECOND };

/* Without the lock. Tells the neighbours that the process uses this GPU. */
void notice_add_gpu(CUdevice device);

/* Without the lock. board_visit(), unless GPUPOOL_SHARING is off. */
void notice_visit_neighbours(void (*visit)(const struct posting *, void *), void *data);

static inline size_t notice_bytes_of(const struct budget *budget)
{
    return budget->is_lent ? budget_returnable(budget) + budget->leaving_page_bytes : 0;
}

/* With the lock held, after a change to the account's cache. One loan covers a GPU's kinds. */
static inline void notice_update(const struct account *account)
{
    if (!account->loan)
        return;
    size_t bytes = notice_bytes_of(&account->budget);
    FOR_EACH_PARTNER (&account->budget, partner)
        bytes += notice_bytes_of(partner);
    atomic_store_explicit(&account->loan->bytes, bytes, memory_order_relaxed);
}

/* With the lock held. A GPU's cache is on offer while the keeper can return it without a wait. */
void notice_offer(struct account *account);
void notice_withdraw(struct account *account);

/* Without the lock. Whether another process uses one of this one's GPUs. */
bool notice_has_neighbours(void);

/* Without the lock. Whether anything is on offer. */
bool notice_has_loan(void);

/* The program cannot know when the keeper releases, so its queries are told to wait meanwhile. */
static inline void notice_settles_in(uint64_t nanoseconds)
{
    if (this_thread.is_keeper)
        state.notice->settles_at = clock_read(BOARD_CLOCK) + nanoseconds;
}

/* As the process ends. */
void notice_leave(void);

/* In the child of a fork, before state_reset(). */
void notice_disown(void);
