/*
 * Measuring a budget's room. The pool knows its own share of a memory, but not what other processes
 * and other APIs take. Asking the driver costs ten hits' time, so it is done only now and then.
 */
#pragma once

#include "base/clock.h"
#include "interpose/state/context.h"

/* On a GPU, the room also says how much slack the process may have. */
static inline bool available_is_measured(const struct account *account)
{
    return account->budget.tracks_available || (account->budget.card && account->max_pooled);
}

/* With the lock held. */
static inline bool available_is_due(const struct account *account)
{
    return available_is_measured(account) && clock_roughly() >= account->next_measuring;
}

/* With the lock held, which it may drop. */
MAY_DROP_LOCK void available_measure(struct account *account, context_id id);

/* With the lock held, which it may drop. Whether the process's GPU memory is in a checkpoint. */
MAY_DROP_LOCK bool available_is_checkpointed(void);

/* Without the lock. After memory has run out, the next chance to measure is taken. */
WITHOUT_LOCK void available_invalidate_all(void);
