/* One context's pool for one kind of memory and one combination of flags, on one NUMA node. */
#pragma once

#include "pool/account.h"
#include "pool/demand.h"

/* What the settings mean for a heap, worked out as it opens. */
struct modes {
    enum origin origin; /* to try first for a segment */
    bool prepares;      /* a new block gets a fill or a guard */
    bool defers;        /* a free need not wait */
    size_t quarantine;  /* its limit in bytes; or 0 */

    /*
     * A free leaves eviction to later misses, which is possible where a release waits for no
     * kernel. Such a release takes more than twice the stack that the driver's free does.
     */
    bool evicts_on_misses;
};

struct heap {
    struct pool pool;
    struct account *account;
    struct context *context; /* NULL in a replay */
    uint64_t context_id;     /* for the trace, which cannot see into a context */
    struct modes modes;
    struct demand demand;
    unsigned flags, node;
    struct heap *first, *next; /* of the context's heaps of this kind. The first has 0 for both. */
    size_t reserved;           /* its part of the budget's reserved bytes */
    bool needs_prealloc;
};

/* `first` may be NULL. */
#define FOR_EACH_HEAP(first, name) \
    for (struct heap * (name) = (first); (name); (name) = (name)->next)

/* Opens a zeroed heap, as the first of its kind in a context. */
void heap_open(struct heap *first, struct account *account, struct context *context,
               struct index *index);

/* Opens the heap if it is new. NULL if the host has no memory for it. */
struct heap *heap_find(struct heap *first, unsigned flags, unsigned node);

/* Drops the records of memory that has gone with its context. */
void heap_forget(struct heap *heap);

/* Frees those that heap_find() has opened. */
void heap_free_others(struct heap *first);

static inline struct heap *heap_of(const struct segment *segment)
{
    _Static_assert(offsetof(struct heap, pool) == 0, "a pool's address is its heap's");
    return (struct heap *)segment->pool;
}

static inline struct heap *block_heap(const struct block *block)
{
    return heap_of(block->segment);
}

/* For a walk of the index, which also meets blocks that are in no pool. */
static inline const struct heap *block_heap_if_any(const struct block *block)
{
    return block->segment ? block_heap(block) : NULL;
}

static inline const struct kind *heap_kind(const struct heap *heap)
{
    return &kinds[heap->account->memory.kind];
}
