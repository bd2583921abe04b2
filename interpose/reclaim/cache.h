/*
 * When cached memory goes back to the driver. Memory whose release would wait for the program's
 * kernels (see release.h) goes only while there are none, or as a wait that is due anyway.
 */
#pragma once

#include "interpose/state/context.h"
#include "pool/policy.h"

/* These five need the lock. This one may drop it, to meet the budget at one context's cost. */
void cache_trim(const struct account *account, context_id id);

/* The same for any goal, outside a free. A plain free is made only if the GPU is idle. */
void cache_shrink_without_waiting(const struct account *account, context_id id, struct goal goal);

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

struct emptying {
    const struct account *account; /* with those that compete with it; NULL for all */
    unsigned waits_for; /* a bit for each kind of memory that is worth a wait for kernels */
    bool spares_host;   /* memory, which is slow to release and frees none of a GPU's */
    bool is_for_neighbour;
    bool ends_at_exit;

    /* cache_empty() sets these. */
    bool released;
    bool was_too_busy; /* something was left, rather than wait */
};

/* Without the lock. Empties the cache, with what is quarantined or pending. */
void cache_empty(struct emptying *emptying);

/* With the lock held. Whether an allocation can have the cache without waiting for a kernel. */
bool cache_is_countable(const struct account *account);

/*
 * Without the lock. Returns the caches on a GPU that cannot count as free, as far as that takes no
 * wait. The stream-ordered pool's is among them, since it may lie between live blocks.
 */
void cache_empty_uncountable(CUdevice device);
