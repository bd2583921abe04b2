/*
 * When cached memory goes back to the driver. Memory whose release would wait for the program's
 * kernels (see release.h) goes only while there are none, or as a wait that is due anyway.
 */
#pragma once

#include "interpose/state/context.h"

/* These four need the lock. This one may drop it, to meet the budget at one context's cost. */
void cache_trim(const struct account *account, context_id id);

/* Whether caching the block would call for a release that waits. */
bool cache_is_full_for(const struct block *block);

/* A segment to release in place of a free's wait, or NULL. */
struct segment *cache_choose_for_wait(const struct heap *heap);

/*
 * Makes a free's one wait, as wait_for_heap() does. `may_trim` then says whether the free may go on
 * to call cache_trim().
 */
CUresult cache_wait_for_free(const struct block *block, context_id current, bool *may_trim);

/* The current context's device's, or NULL. */
const struct account *cache_current_account(void);

/* Without the lock. 0 for NULL. */
size_t cache_size(const struct account *account);

struct emptying {
    const struct account *account; /* NULL for all */
    unsigned waits_for; /* a bit for each kind of memory that is worth a wait for kernels */
    bool spares_host;   /* memory, whose release can catch a kernel that is just starting */
    bool ends_at_exit;

    /* cache_empty() sets these. */
    bool released;
    bool was_too_busy; /* something was left, rather than wait */
};

/* Without the lock. Empties the cache, with what is quarantined or pending. */
void cache_empty(struct emptying *emptying);

/*
 * Without the lock. If `result` is out-of-memory, empties the cache and says whether to retry.
 * Memory of `kind` ran out: in `account`, or if that is NULL in one that is not known.
 */
bool cache_made_room(CUresult result, enum memory_kind kind, const struct account *account,
                     int *attempts);

/* Without the lock. The result of `call`, which is repeated while emptying the cache may help. */
#define WITH_ROOM(call) WITH_ROOM_FOR(MEMORY_DEVICE, call)
#define WITH_ROOM_FOR(kind, call)                                                           \
    ({                                                                                      \
        CUresult outcome = CUDA_SUCCESS;                                                    \
        int attempts = 0;                                                                   \
        do                                                                                  \
            outcome = (call);                                                               \
        while (outcome != CUDA_SUCCESS && cache_made_room(outcome, kind, NULL, &attempts)); \
        outcome;                                                                            \
    })
