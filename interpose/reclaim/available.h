/*
 * Measuring a budget's available bytes. The pool knows its own share of a memory, but not what
 * other processes and other APIs take. Asking the driver costs ten hits' time, so it is done only
 * now and then.
 */
#pragma once

#include "base/clock.h"
#include "interpose/state/context.h"

/* The available bytes also say how much slack a GPU allows, and when growth will fill a memory. */
static inline bool available_is_measured(const struct account *account)
{
    return account->budget.tracks_available || (account->budget.card && account->max_pooled) ||
           profile_is_on();
}

NEEDS_LOCK static inline bool available_is_due(const struct account *account)
{
    return available_is_measured(account) && clock_roughly() >= account->next_measuring;
}

MAY_DROP_LOCK void available_measure(struct account *account, context_id id);

/* Whether the process's GPU memory is in a checkpoint. */
MAY_DROP_LOCK bool available_is_checkpointed(void);

/* After memory has run out, the next chance to measure is taken. */
WITHOUT_LOCK void available_invalidate_all(void);
