/* Giving cached memory back to the driver. A release waits for the GPU, as any driver free does. */
#pragma once

#include "interpose/context.h"

/* With the lock held, which it drops. Gives a segment that has no owner to the driver. */
void cache_release(struct segment *segment);

/*
 * With the lock held, which it drops around each release. Brings the account within its budget,
 * at the cost of this context alone: a free may wait for it, and for no other.
 */
void cache_trim(struct account *account, context_id id);

/* The current context's device's, or NULL. */
const struct account *cache_current_account(void);

/* Without the lock. 0 for NULL. */
size_t cache_size(const struct account *account);

/*
 * Without the lock. Empties one account's cache, with what is quarantined or pending, or all for
 * NULL, giving up early if `stop` points to a flag in the state that becomes true. False if there
 * was nothing to release.
 */
bool cache_empty(const struct account *account, const bool *stop);

/* Without the lock. If `result` is out-of-memory, empties the cache and says whether to retry. */
bool cache_made_room(CUresult result, const struct account *account, int *attempts);

/* Without the lock. The result of `call`, which is repeated while emptying the cache may help. */
#define WITH_ROOM(account, call)                              \
    ({                                                        \
        CUresult outcome = CUDA_SUCCESS;                      \
        int attempts = 0;                                     \
        do                                                    \
            outcome = (call);                                 \
        while (cache_made_room(outcome, account, &attempts)); \
        outcome;                                              \
    })
