#include "pool/heap.h"

#include <stdlib.h>
#include <unistd.h>

static struct modes modes_of(const struct account *account)
{
    const struct options *with = account->settings;
    const struct kind *kind = &kinds[account->memory.kind];
    bool is_huge = with->pooling && account->options->huge_pages;
    return (struct modes){
        .origin = is_huge ? ORIGIN_HUGE_PAGES : kind->origin,
        .prepares = kind->takes_checks && (with->fill != FILL_NONE || with->guard),
        /* The checking options look at a block when it is freed, and so must wait. */
        .defers = with->free == FREE_DEFER && !with->guard && !amount_is_set(with->quarantine),
        .quarantine = kind->takes_checks ? amount_of(with->quarantine, account->capacity) : 0,
    };
}

/* Pinned blocks go to O_DIRECT and to mprotect(), so a guard moves none within its page. */
static size_t padding_of(const struct account *account)
{
    const struct kind *kind = &kinds[account->memory.kind];
    size_t guard = kind->takes_checks ? account->settings->guard : 0;
    return kind->is_on_gpu ? guard : roundup(guard, (size_t)getpagesize());
}

void heap_open(struct heap *first, struct account *account, struct context *context,
               struct index *index)
{
    first->account = account;
    first->context = context;
    first->modes = modes_of(account);
    first->first = first;
    first->needs_prealloc = account->settings->pooling && account->is_preallocated;

    struct pool *pool = &first->pool;
    pool->index = index;
    pool->budget = &account->budget;
    pool->carving =
        account->arena || account->options->split ? CARVE_ANY : heap_kind(first)->carving;
    pool->has_shapes = heap_kind(first)->has_shapes;
    pool->padding = padding_of(account);
    pool->growth = account->growth;
    first->modes.evicts_on_misses =
        account->budget.must_earn && heap_kind(first)->frees_in_stream &&
        pool->carving == CARVE_NEVER && !first->modes.defers && !first->modes.quarantine;
}

RARE static struct heap *open_another(struct heap *first, unsigned flags, unsigned node)
{
    struct heap *heap = calloc(1, sizeof *heap);
    if (!heap)
        return NULL;
    heap_open(heap, first->account, first->context, first->pool.index);
    heap->context_id = first->context_id;
    heap->flags = flags;
    heap->node = node;
    heap->first = first;
    heap->next = first->next;
    return first->next = heap;
}

struct heap *heap_find(struct heap *first, unsigned flags, unsigned node)
{
    /* What the user has had set aside would otherwise be set aside again on each node. */
    node = first->account->is_preallocated ? 0 : node;
    FOR_EACH_HEAP (first, heap)
        if (heap->flags == flags && heap->node == node)
            return heap;
    return open_another(first, flags, node);
}

void heap_forget(struct heap *heap)
{
    heap->account->budget.reserved -= heap->reserved;
    pool_forget_all(&heap->pool);
    demand_forget(&heap->demand);
}

void heap_free_others(struct heap *first)
{
    for (struct heap *heap = NULL; (heap = first->next); free(heap))
        first->next = heap->next;
}
