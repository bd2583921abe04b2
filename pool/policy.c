#include "pool/policy.h"

/* Headroom is at most an eighth of a block, and is given only while all slack is this small. */
enum { HEADROOM_SHARE = 8, HEADROOM_LIMIT = 8 << 20 };

/*
 * When sizes drift, a few requests return beside a cache full of blocks that never will. Such a
 * block has been idle for several times as many frees as the request's ghost, and for more than a
 * long loop has. It gives its place up, so that the cache need not grow.
 */
enum { GHOST_AGES = 4, LONG_LOOP_FREES = 8192 };

/* The driver serves a small block almost as fast as a miss is recorded, so only hits can gain. */
static size_t add_headroom(const struct heap *heap, size_t size)
{
    const struct budget *budget = heap->pool.budget;
    if (!heap->demand.ghosts || !size_is_small(size) || heap->pool.has_shapes)
        return size;
    size_t step = ((size_t)1 << (63 - __builtin_clzl(size))) / HEADROOM_SHARE;
    size_t larger = roundup(size, step);
    return budget->slack + (larger - size) <= MIN(HEADROOM_LIMIT, budget_slack_limit(budget))
               ? larger
               : size;
}

struct plan policy_plan_miss(const struct heap *heap, size_t size, bool bypass)
{
    const struct pool *pool = &heap->pool;
    if (policy_pools(heap, size, bypass))
        return (struct plan){.best_size = add_headroom(heap, pool_segment_size(pool, size)),
                             .least_size = pool_least_segment_size(pool, size),
                             .single_use = false};
    size_t padded = size <= SIZE_POOLABLE_MAX ? size + pool->padding : size;
    return (struct plan){.best_size = padded, .least_size = padded, .single_use = true};
}

static struct segment *oldest_idle(struct heap *first, size_t least)
{
    struct segment *segment = NULL;
    FOR_EACH_HEAP (first, heap)
        segment = pool_next_to_trim(&heap->pool, least, segment);
    return segment;
}

static uint64_t long_before(const struct budget *budget, struct repeat repeat)
{
    uint64_t age = budget->clock - repeat.idle_since + 1;
    return size_less(budget->clock, GHOST_AGES * age + LONG_LOOP_FREES);
}

struct goal policy_note_miss(struct heap *heap, size_t size, struct plan plan)
{
    struct goal goal = {.aim = GOAL_FIT_MISS, .incoming = plan.best_size};
    if (size > SIZE_POOLABLE_MAX)
        return goal;
    struct budget *budget = heap->pool.budget;
    struct repeat repeat =
        demand_recall(&heap->demand, &heap->pool, pool_block_size(&heap->pool, size));
    if (plan.single_use)
        heap->account->stats.repeats += repeat.size > 0;
    if (plan.single_use || !repeat.size || plan.best_size > budget_most_cached(budget))
        return goal;
    bool may_displace = heap->modes.evicts_on_misses && plan.best_size <= budget_allowance(budget);
    const struct segment *oldest = may_displace ? oldest_idle(heap->first, 0) : NULL;
    if (oldest && oldest->idle_since <= long_before(budget, repeat))
        goal.displaced =
            (struct repeat){.size = plan.best_size, .idle_since = long_before(budget, repeat)};
    else if (!demand_earn(budget, plan.best_size) && may_displace)
        goal.displaced = (struct repeat){.size = plan.best_size, .idle_since = repeat.idle_since};
    return goal;
}

struct block *policy_add_miss(struct heap *heap, uint64_t address, size_t size, size_t requested,
                              uint64_t shape, bool single_use)
{
    struct block *block = pool_add_live(&heap->pool, address, size, requested, single_use);
    if (block && heap->pool.has_shapes)
        block->segment->shape[0] = shape;
    return block;
}

void policy_note_free_to_driver(struct heap *heap, size_t size)
{
    demand_remember(&heap->demand, heap->pool.budget, size_round(size));
}

void policy_note_release(const struct segment *segment, const struct goal *goal)
{
    struct heap *heap = heap_of(segment);
    if (segment->idle_since == STALE)
        demand_forfeit(heap->pool.budget, segment->size);
    else if (goal->aim == GOAL_TRIM)
        demand_remember(&heap->demand, heap->pool.budget, segment->size);
}

void policy_note_ordered_allocation(struct heap *heap, size_t size)
{
    if (size > heap->pool.budget->in_drivers_pool)
        demand_note_shortfall(&heap->demand, heap->pool.budget, size);
}

void policy_note_ordered_free(struct heap *heap, size_t size)
{
    const struct budget *budget = heap->pool.budget;
    size_t overflow = size_less(budget->in_drivers_pool + size, budget_earned_limit(budget));
    if (overflow > 0)
        demand_note_overflow(&heap->demand, budget, size);
}

bool policy_has_fresh(struct heap *first)
{
    FOR_EACH_HEAP (first, heap)
        if (heap->pool.idle && heap->pool.idle->prev->idle_since != STALE)
            return true;
    return false;
}

void policy_age(struct heap *first, uint64_t then)
{
    FOR_EACH_HEAP (first, heap)
        for (struct segment *at = heap->pool.idle; at && at->idle_since <= then; at = at->next)
            at->idle_since = STALE;
}

static struct segment *any_idle(struct heap *first)
{
    FOR_EACH_HEAP (first, heap)
        if (heap->pool.idle)
            return heap->pool.idle;
    return NULL;
}

static bool must_trim(struct heap *first, struct goal *goal)
{
    if (budget_exceeded(first->pool.budget))
        return true;
    bool takes_stale = goal->stale_quota > 0 && policy_has_stale(first);
    goal->stale_quota -= takes_stale;
    return takes_stale;
}

/* Whether a miss of `incoming` bytes would leave too little free, or go beyond the bound. */
static bool is_crowded(const struct heap *heap, size_t incoming)
{
    const struct budget *budget = heap->pool.budget;
    size_t new_peak = size_less(budget->used - budget->slack + incoming, budget->peak_used);
    return (budget->tracks_available &&
            !budget_leaves_half_free(budget, budget_partners(budget), incoming)) ||
           (heap->modes.evicts_on_misses &&
            budget->held + incoming > budget_bound(budget) + 2 * new_peak);
}

bool policy_must_evict(const struct heap *heap, const struct goal *goal)
{
    return heap_kind(heap)->frees_in_stream &&
           (goal->displaced.size > 0 || is_crowded(heap, goal->incoming));
}

/* A segment that is older than a ghost would have gone in its place, had the cache evicted then. */
static struct segment *next_to_evict(struct heap *first, struct goal *goal)
{
    struct segment *oldest = policy_must_evict(first, goal) ? oldest_idle(first, 0) : NULL;
    if (!oldest || is_crowded(first, goal->incoming))
        return oldest;
    goal->displaced.size = size_less(goal->displaced.size, oldest->size);
    return oldest->idle_since <= goal->displaced.idle_since ? oldest : NULL;
}

struct segment *policy_next_to_release(struct heap *first, struct goal *goal)
{
    if (goal->aim == GOAL_EMPTY)
        return any_idle(first);
    if (goal->aim == GOAL_FIT_MISS)
        return next_to_evict(first, goal);
    return must_trim(first, goal) ? oldest_idle(first, 0) : NULL;
}

/* Choosing one that undoes the excess so far keeps the cache within one segment of its limit. */
struct segment *policy_only_one_to_trim(struct heap *first)
{
    return oldest_idle(first, budget_excess(first->pool.budget)) ?: oldest_idle(first, 0);
}

bool policy_prealloc_step(const struct account *account, size_t number, struct prealloc_step *step)
{
    const struct block_list *list = &account->options->prealloc;
    size_t entry = number - (account->arena > 0);
    if (account->arena && number == 0)
        *step = (struct prealloc_step){.is_arena = true, .size = account->arena};
    else if (entry < list->length)
        *step =
            (struct prealloc_step){.size = amount_of(list->entries[entry].size, account->capacity),
                                   .count = list->entries[entry].count};
    else
        return false;
    return true;
}

const char *policy_run_prealloc_step(struct heap *heap, struct prealloc_step *step,
                                     supplier *supply, void *data)
{
    if (step->is_arena) {
        struct segment *arena = supply(step->size, data);
        if (arena)
            pool_keep(arena);
        return arena ? NULL : "the driver has no more";
    }
    if (step->size == 0 || !policy_pools(heap, step->size, false))
        return "blocks of that size are not pooled";

    size_t segment_size = pool_segment_size(&heap->pool, step->size);
    size_t block_size = pool_block_size(&heap->pool, step->size);
    for (; step->added < step->count; step->added += segment_size / block_size) {
        if (!budget_can_cache(heap->pool.budget, segment_size))
            return "the cache limit is reached";
        const struct segment *segment = supply(segment_size, data);
        if (!segment)
            return "the driver has no more";
        heap = heap_of(segment);
        heap->reserved += segment_size;
        heap->pool.budget->reserved += segment_size;
    }
    return NULL;
}
