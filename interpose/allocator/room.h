/*
 * Measuring a budget's room. The pool knows its own share of a GPU, but not what other processes
 * and other APIs take. Asking the driver costs ten hits' time, so it is done only now and then.
 */
#pragma once

#include "base/clock.h"
#include "interpose/state/context.h"

/* Less than this is in no one's way. */
enum { ROOM_NOTABLE_BYTES = 16 << 20 };

/* With the lock held. */
static inline bool room_is_due(const struct account *account)
{
    return account->budget.minds_room && clock_roughly() >= account->next_measuring;
}

/* The same, for a free of `size` bytes. A look at the clock would slow each small free. */
static inline bool room_is_due_after_free(struct account *account, size_t size)
{
    account->freed_unchecked += size;
    if (account->freed_unchecked <= ROOM_NOTABLE_BYTES)
        return false;
    account->freed_unchecked = 0;
    return budget_cached(&account->budget) > ROOM_NOTABLE_BYTES && room_is_due(account);
}

/* With the lock held, which it may drop. */
void room_measure(struct account *account, context_id id);

/* Without the lock. After memory has run out, the next chance to measure is taken. */
void room_doubt_all(void);
