/*
 * When cached memory goes back to the driver. Memory whose release would wait for the program's
 * kernels (see release.h) goes only while there are none, or as a wait that is due anyway.
 */
#pragma once

#include "interpose/state/context.h"
#include "pool/policy.h"

/* Why cached memory goes back. A table in cache.c says what follows from each reason. */
enum release_reason {
    RELEASE_FOR_FREE,      /* a free has left the cache above its budget */
    RELEASE_FOR_MISS,      /* the memory that a miss is about to add needs the place */
    RELEASE_FOR_AGE,       /* the reclaimer's tick */
    RELEASE_FOR_QUERY,     /* cudaMemGetInfo cannot count the cache as free */
    RELEASE_FOR_IDLENESS,  /* GPUPOOL_IDLE_RELEASE */
    RELEASE_FOR_NEIGHBOUR, /* another process has asked */
    RELEASE_FOR_PAGING,    /* managed memory would not fit on the card */
    RELEASE_FOR_GPU_OOM,
    RELEASE_FOR_HOST_OOM, /* or that of a GPU which shares the host's memory */
    RELEASE_FOR_CHECKPOINT,
    RELEASE_FOR_RESTORE,   /* of another process */
    RELEASE_FOR_TRIM_CALL, /* gpupool_trim() */
};

/* Meets the reason's goal at the cost of one context's cache. It waits for no kernel. */
MAY_DROP_LOCK void cache_shrink(enum release_reason reason, const struct account *account,
                                context_id id);

/* cache_shrink() for a miss, which brings its own goal. */
MAY_DROP_LOCK void cache_shrink_for_miss(const struct account *account, context_id id,
                                         struct goal goal);

/* Whether caching the block would call for a release that waits. */
NEEDS_LOCK bool cache_is_full_for(const struct block *block);

/* A segment to release in place of a free's wait, or NULL. */
NEEDS_LOCK struct segment *cache_choose_for_wait(const struct heap *heap);

/*
 * Makes a free's one wait, as wait_for_heap() does. `may_trim` then says whether the free may go on
 * to call cache_shrink().
 */
MAY_DROP_LOCK CUresult cache_wait_for_free(const struct block *block, context_id current,
                                           bool *may_trim);

/* The current context's device's, or NULL. */
const struct account *cache_current_account(void);

struct emptied {
    bool has_released;
    bool was_too_busy; /* something was left, rather than wait */
};

/*
 * Empties the cache, with what is quarantined or pending: of the memories that compete with `only`,
 * or of all if that is NULL. It waits for kernels only to release the kinds in `waits_for`.
 */
WITHOUT_LOCK struct emptied cache_empty(enum release_reason reason, const struct account *only,
                                        kind_set waits_for);

/* Whether an allocation can have the cache without waiting for a kernel. */
NEEDS_LOCK bool cache_is_countable(const struct account *account);

/*
 * Returns the caches on a GPU that cannot count as free, as far as that takes no wait. The
 * stream-ordered pool's is among them, since it may lie between live blocks.
 */
WITHOUT_LOCK void cache_empty_uncountable(CUdevice device);
