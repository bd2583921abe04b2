/*
 * What to take from the driver, and what to give back. The library and a replay both carry out
 * these decisions. `bypass` is for a call that the pool must stay out of, as during a capture.
 */
#pragma once

#include "pool/heap.h"
#include "pool/pages.h"

static inline bool policy_pools(const struct heap *heap, size_t size, bool bypass)
{
    return !bypass && size <= heap->account->max_pooled && size >= heap->account->min_pooled;
}

/* A block from the cache, or NULL. `shape` is 0 for a kind that has none, here and below. */
static inline struct block *policy_take(struct heap *heap, size_t size, uint64_t shape)
{
    struct pool *pool = &heap->pool;
    return pool->has_shapes ? pool_take_shaped(pool, size, shape) : pool_take(pool, size);
}

/* What to ask of the driver on a miss: the best size, and failing that the least. */
struct plan {
    size_t best_size, least_size;
    bool single_use;
};

struct plan policy_plan_miss(const struct heap *heap, size_t size, bool bypass);

/*
 * Whether a miss is known not to fit beside what is held. A small one may find a page with space.
 */
static inline bool policy_would_spill(const struct account *account, size_t size)
{
    const struct budget *budget = &account->budget;
    return budget->tracks_available && !size_is_small(size) &&
           budget_held_jointly(budget) + size > budget->available_bytes;
}

/* Adds the segment that the driver has served for a plan, as pool_add_live() does. */
struct block *policy_add_miss(struct heap *heap, uint64_t address, size_t size, size_t requested,
                              uint64_t shape, bool single_use);

/* `first` is of the heaps of one kind in one context, here and below. */
static inline bool policy_has_stale(struct heap *first)
{
    FOR_EACH_HEAP (first, heap)
        if (heap->pool.idle && heap->pool.idle->idle_since == STALE)
            return true;
    return false;
}

/* Whether caching the block would leave the budget exceeded. */
static inline bool policy_is_full_for(const struct block *block)
{
    const struct budget *budget = block->segment->pool->budget;
    const struct pages *pages = block->segment->pages;
    size_t freed_pages = pages->live_blocks == 1 ? pages->size : 0;
    return budget_is_above_bound(budget) ||
           !budget_can_cache(budget, block->segment->kept ? 0 : block->size) ||
           budget_speculative_with(budget, block->size, freed_pages) > budget_earned_limit(budget);
}

/* Whether the cache has no place for a freed block. */
static inline bool policy_declines(const struct block *block)
{
    const struct heap *heap = block_heap(block);
    const struct budget *budget = heap->pool.budget;
    if (heap->modes.evicts_on_misses)
        return policy_is_full_for(block);
    /* A block above half of what it leaves free would push out all others, and then itself. */
    bool is_too_large =
        block->size > budget_earned_limit(budget) ||
        (budget->tracks_available && budget->used + block->size > budget->available_bytes);
    return is_too_large && !heap->modes.defers && !heap->modes.quarantine;
}

/* Otherwise a freed block stays in the pool. */
static inline bool policy_frees_to_driver(const struct block *block, bool bypass)
{
    return (bypass || block->segment->single_use || policy_declines(block)) &&
           block_fills_segment(block);
}

/* Once the driver has taken such a block, unless the call had to bypass the pool. */
void policy_note_free_to_driver(struct heap *heap, size_t size);

/* Before a block of the driver's own pool is counted as in use, or as kept. */
void policy_note_ordered_allocation(struct heap *heap, size_t size);
void policy_note_ordered_free(struct heap *heap, size_t size);

/* Whether any idle segment is not stale. */
bool policy_has_fresh(struct heap *first);

/* Expires the segments that have been idle since `then`, on the budget's clock. */
void policy_age(struct heap *first, uint64_t then);

/* What a run of releases is for. */
struct goal {
    enum { GOAL_TRIM, GOAL_FIT_MISS, GOAL_EMPTY } aim;
    size_t stale_quota;      /* a trim meets the budget, and then releases so many stale segments */
    size_t incoming;         /* the bytes of the miss that must fit */
    struct repeat displaced; /* the place that the miss is to have, in a cache that cannot grow */
};

/* Counts a miss of `size` bytes, before the driver is asked. Returns what to evict for it. */
struct goal policy_note_miss(struct heap *heap, size_t size, struct plan plan);

/* Whether such a goal may call for any release. */
bool policy_must_evict(const struct heap *heap, const struct goal *goal);

/* Thousands of segments can turn stale at once, and one free must not stall for them all. */
enum { STALE_QUOTA_OF_A_FREE = 16 };
#define GOAL_OF_A_FREE ((struct goal){.aim = GOAL_TRIM, .stale_quota = STALE_QUOTA_OF_A_FREE})

/* Each chooses an idle segment, or NULL: the next for a goal; the best if only one may go. */
struct segment *policy_next_to_release(struct heap *first, struct goal *goal);
struct segment *policy_only_one_to_trim(struct heap *first);

/* Before a chosen segment leaves the pool. */
void policy_note_release(const struct segment *segment, const struct goal *goal);

static inline bool policy_allocates_ahead(const struct heap *heap, bool bypass)
{
    return heap->needs_prealloc && !bypass;
}

/* What a heap gets at its first use: its arena, or the blocks of one entry of *_PREALLOC. */
struct prealloc_step {
    bool is_arena;
    size_t size, count, added;
};

/* Gives the account's steps, which are numbered from 0. False after the last. */
bool policy_prealloc_step(const struct account *account, size_t number, struct prealloc_step *step);

/* Adds an idle segment to the heap, or to one that has replaced it meanwhile. NULL if it cannot. */
typedef struct segment *supplier(size_t size, void *data);

/* Returns NULL, or why it had to stop. */
const char *policy_run_prealloc_step(struct heap *heap, struct prealloc_step *step,
                                     supplier *supply, void *data);
