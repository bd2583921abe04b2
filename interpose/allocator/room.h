/*
 * Measuring a budget's room. The pool knows its own share of a GPU, but not what other processes
 * and other APIs take. Asking the driver costs ten hits' time, so it is done only now and then.
 */
#pragma once

#include "base/clock.h"
#include "interpose/state/context.h"

/* With the lock held. */
static inline bool room_is_due(const struct account *account)
{
    return account->budget.minds_room && clock_roughly() >= account->next_measuring;
}

/* With the lock held, which it may drop. */
void room_measure(struct account *account, context_id id);

/* Without the lock. After memory has run out, the next chance to measure is taken. */
void room_doubt_all(void);
