/*
 * What to take from the driver, and what to give back. The library and a replay both carry out
 * these decisions. `bypass` is for a call that the pool must stay out of, as during a capture.
 */
#pragma once

#include "pool/heap.h"

static inline bool policy_pools(const struct heap *heap, size_t size, bool bypass)
{
    return !bypass && size <= heap->account->max_pooled;
}

/* What to ask of the driver on a miss: the best size, and failing that the least. */
struct plan {
    size_t best_size, least_size;
    bool single_use;
};

struct plan policy_plan_miss(const struct heap *heap, size_t size, bool bypass);

/* Otherwise a freed block stays in the pool. */
static inline bool policy_frees_to_driver(const struct block *block, bool bypass)
{
    return (bypass || block->segment->single_use) && block_fills_segment(block);
}

/* Whether caching the block would leave the budget exceeded. */
bool policy_is_full_for(const struct block *block);

/*
 * Each chooses an idle segment to release from the heaps of one kind in one context, or NULL: the
 * next while the budget is exceeded; the best if only one may go; the next to empty the cache.
 */
struct segment *policy_next_to_trim(struct heap *first);
struct segment *policy_only_one_to_trim(struct heap *first);
struct segment *policy_next_to_empty(struct heap *first);

static inline bool policy_allocates_ahead(const struct heap *heap, bool bypass)
{
    return heap->needs_prealloc && !bypass;
}

/* What a heap gets at its first use: its arena, or the blocks of one entry of *_PREALLOC. */
struct order {
    bool is_arena;
    size_t size, count, added;
};

/* Gives the account's orders, which are numbered from 0. False after the last. */
bool policy_order(const struct account *account, size_t number, struct order *order);

/* Adds an idle segment to the heap, or to one that has replaced it meanwhile. NULL if it cannot. */
typedef struct segment *supplier(size_t size, void *data);

/* Returns NULL, or why it had to stop. */
const char *policy_fill_order(struct heap *heap, struct order *order, supplier *supply, void *data);
