#include "command/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

/* For a trace that does not say how large its memories are. */
#define USUAL_CAPACITY ((size_t)80 << 30)

struct replay_heap {
    struct pool pool;
    struct account *account;
    uint64_t context;
    unsigned flags;
    size_t reserved;
    struct replay_heap *next;
};

struct replay_block {
    uint64_t id;
    struct block *block;
    UT_hash_handle hh;
};

static void *must(void *allocated)
{
    if (!allocated) {
        fputs("gpupool: out of host memory\n", stderr);
        exit(1);
    }
    return allocated;
}

static struct replay_heap *heap_of(const struct segment *segment)
{
    return (struct replay_heap *)segment->pool;
}

static struct account *account_for(struct replay *replay, int device, size_t capacity)
{
    struct account *account = &replay->accounts[device == PINNED_DEVICE ? PINNED_ACCOUNT : device];
    if (!account->options)
        account_open(account, device, capacity);
    return account;
}

static uint64_t driver_allocate(struct replay *replay, struct account *account, size_t size)
{
    account->stats.driver_allocations++;
    replay->next_address += roundup(size, SIZE_PAGE);
    return replay->next_address - roundup(size, SIZE_PAGE);
}

static void driver_free(struct segment *segment)
{
    heap_of(segment)->account->stats.driver_frees++;
    pool_forget(segment);
}

static struct segment *add_idle(struct replay *replay, struct replay_heap *heap, size_t size)
{
    return must(pool_add_idle(&heap->pool, driver_allocate(replay, heap->account, size), size));
}

static void allocate_ahead(struct replay *replay, struct replay_heap *heap,
                           const struct block_count *entry)
{
    struct budget *budget = &heap->account->budget;
    size_t size = amount_of(entry->size, heap->account->capacity);
    if (size == 0 || size > heap->account->max_pooled)
        return;
    size_t segment_size = pool_segment_size(&heap->pool, size);
    for (size_t added = 0; added < entry->count && budget_has_room(budget, segment_size);
         added += segment_size / pool_block_size(&heap->pool, size)) {
        add_idle(replay, heap, segment_size);
        heap->reserved += segment_size;
        budget->reserved += segment_size;
    }
}

static struct replay_heap *heap_for(struct replay *replay, const struct trace_row *row)
{
    struct account *account = account_for(replay, row->device, USUAL_CAPACITY);
    struct replay_heap *heap = NULL;
    LL_FOREACH (replay->heaps, heap)
        if (heap->account == account && heap->context == row->context && heap->flags == row->flags)
            return heap;

    heap = must(calloc(1, sizeof *heap));
    heap->account = account;
    heap->context = row->context;
    heap->flags = row->flags;
    account_init_pool(account, &heap->pool, &replay->index);
    LL_PREPEND(replay->heaps, heap);
    if (account->arena)
        pool_keep(add_idle(replay, heap, account->arena));
    for (size_t i = 0; i < account->options->prealloc.length; i++)
        allocate_ahead(replay, heap, &account->options->prealloc.entries[i]);
    return heap;
}

static struct block *allocate(struct replay *replay, const struct trace_row *row)
{
    struct replay_heap *heap = heap_for(replay, row);
    struct account *account = heap->account;
    bool pooled = !row->bypass && row->bytes <= account->max_pooled;
    struct block *block = pooled ? pool_take(&heap->pool, row->bytes) : NULL;
    account->stats.allocations++;
    if (block)
        return block;
    size_t size = pooled ? pool_segment_size(&heap->pool, row->bytes) : row->bytes + settings.guard;
    uint64_t address = driver_allocate(replay, account, size);
    return must(pool_add_live(&heap->pool, address, size, row->bytes, !pooled));
}

static void trim(const struct replay *replay, const struct replay_heap *freed_to)
{
    while (budget_exceeded(&freed_to->account->budget)) {
        struct segment *segment = NULL;
        const struct replay_heap *heap = NULL;
        LL_FOREACH (replay->heaps, heap)
            if (heap->account == freed_to->account && heap->context == freed_to->context)
                segment = pool_next_to_trim(&heap->pool, segment);
        if (!segment)
            return;
        driver_free(segment);
    }
}

static void free_block(const struct replay *replay, struct block *block, bool bypass)
{
    const struct replay_heap *heap = heap_of(block->segment);
    heap->account->stats.frees++;
    if ((bypass || block->segment->single_use) && block_fills_segment(block)) {
        driver_free(block->segment);
    } else {
        pool_give(block);
        trim(replay, heap);
    }
}

static struct replay_block *find_live(const struct replay *replay, uint64_t id)
{
    struct replay_block *live = NULL;
    HASH_FIND(hh, replay->live, &id, sizeof id, live);
    return live;
}

static void drop(struct replay *replay, struct replay_block *live)
{
    HASH_DELETE(hh, replay->live, live); // NOLINT(clang-analyzer-unix.Malloc)
    free(live);
}

static void forget_heap(struct replay *replay, struct replay_heap *heap)
{
    struct replay_block *live = NULL;
    struct replay_block *next = NULL;
    HASH_ITER (hh, replay->live, live, next)
        if (heap_of(live->block->segment) == heap)
            drop(replay, live);
    pool_forget_all(&heap->pool);
    heap->account->budget.reserved -= heap->reserved;
    LL_DELETE(replay->heaps, heap);
    free(heap);
}

static void reset(struct replay *replay, uint64_t context)
{
    struct replay_heap *heap = NULL;
    struct replay_heap *next = NULL;
    LL_FOREACH_SAFE (replay->heaps, heap, next)
        if (heap->context == context)
            forget_heap(replay, heap);
}

static bool replay_allocation(struct replay *replay, struct trace_reader *reader,
                              const struct trace_row *row)
{
    if (find_live(replay, row->serial))
        return trace_complain(reader, "block %" PRIu64 " is already allocated", row->serial);
    if (row->bytes == 0)
        return trace_complain(reader, "an allocation needs a size in bytes");
    if (replay->next_address > UINT64_MAX / 2)
        return trace_complain(reader, "the allocations so far add up to more than 8 EiB");
    struct replay_block *live = must(malloc(sizeof *live));
    *live = (struct replay_block){.id = row->serial, .block = allocate(replay, row)};
    HASH_ADD(hh, replay->live, id, sizeof live->id, live);
    return true;
}

static bool replay_free(struct replay *replay, struct trace_reader *reader,
                        const struct trace_row *row)
{
    struct replay_block *live = find_live(replay, row->serial);
    if (!live)
        return trace_complain(reader, "block %" PRIu64 " is freed, but is not allocated",
                              row->serial);
    free_block(replay, live->block, row->bypass);
    drop(replay, live);
    return true;
}

bool replay_run(struct replay *replay, struct trace_reader *reader)
{
    struct trace_row row;
    while (!reader->failed && trace_read(reader, &row)) {
        if (row.op == TRACE_ALLOC)
            replay_allocation(replay, reader, &row);
        else if (row.op == TRACE_FREE)
            replay_free(replay, reader, &row);
        else if (row.op == TRACE_MEMORY)
            account_for(replay, row.device, row.bytes);
        else if (row.op == TRACE_RESET)
            reset(replay, row.context);
    }
    while (replay->heaps)
        forget_heap(replay, replay->heaps);
    return !reader->failed;
}
