#include "pool/policy.h"

struct plan policy_plan_miss(const struct heap *heap, size_t size, bool bypass)
{
    const struct pool *pool = &heap->pool;
    if (policy_pools(heap, size, bypass))
        return (struct plan){pool_segment_size(pool, size), pool_least_segment_size(pool, size),
                             false};
    size_t padded = size <= SIZE_POOLABLE_MAX ? size + pool->padding : size;
    return (struct plan){padded, padded, .single_use = true};
}

bool policy_is_full_for(const struct block *block)
{
    const struct budget *budget = block->segment->pool->budget;
    return budget_exceeded(budget) ||
           !budget_has_room(budget, block->segment->kept ? 0 : block->size);
}

static struct segment *oldest_idle(struct heap *first, size_t least)
{
    struct segment *segment = NULL;
    FOR_EACH_HEAP (first, heap)
        segment = pool_next_to_trim(&heap->pool, least, segment);
    return segment;
}

struct segment *policy_next_to_trim(struct heap *first)
{
    return budget_exceeded(first->pool.budget) ? oldest_idle(first, 0) : NULL;
}

/* Choosing one that undoes the excess so far keeps the cache within one segment of its limit. */
struct segment *policy_only_one_to_trim(struct heap *first)
{
    return oldest_idle(first, budget_excess(first->pool.budget)) ?: oldest_idle(first, 0);
}

struct segment *policy_next_to_empty(struct heap *first)
{
    FOR_EACH_HEAP (first, heap)
        if (heap->pool.idle)
            return heap->pool.idle;
    return NULL;
}

bool policy_order(const struct account *account, size_t number, struct order *order)
{
    const struct block_list *list = &account->options->prealloc;
    size_t entry = number - (account->arena > 0);
    if (account->arena && number == 0)
        *order = (struct order){.is_arena = true, .size = account->arena};
    else if (entry < list->length)
        *order = (struct order){.size = amount_of(list->entries[entry].size, account->capacity),
                                .count = list->entries[entry].count};
    else
        return false;
    return true;
}

const char *policy_fill_order(struct heap *heap, struct order *order, supplier *supply, void *data)
{
    if (order->is_arena) {
        struct segment *arena = supply(order->size, data);
        if (arena)
            pool_keep(arena);
        return arena ? NULL : "the driver has no more";
    }
    if (order->size == 0 || !policy_pools(heap, order->size, false))
        return "blocks of that size are not pooled";

    size_t segment_size = pool_segment_size(&heap->pool, order->size);
    size_t block_size = pool_block_size(&heap->pool, order->size);
    for (; order->added < order->count; order->added += segment_size / block_size) {
        if (!budget_has_room(heap->pool.budget, segment_size))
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
