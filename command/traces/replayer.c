#include "command/traces/replayer.h"

#include "command/common/command.h"

#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

struct replay_heap {
    struct pool pool;
    struct account *account;
    struct footprint *footprint;
    uint64_t context;
    unsigned flags;
    size_t reserved, held;
    struct replay_heap *next;
};

static struct replay_heap *heap_of(const struct segment *segment)
{
    return (struct replay_heap *)segment->pool;
}

static uint64_t driver_allocate(struct replayer *replayer, struct replay_heap *heap, size_t size)
{
    heap->account->stats.driver_allocations++;
    heap->held += size_round(size);
    heap->footprint->now += size_round(size);
    heap->footprint->peak = MAX(heap->footprint->peak, heap->footprint->now);
    replayer->next_address += roundup(size, SIZE_PAGE);
    return replayer->next_address - roundup(size, SIZE_PAGE);
}

static void driver_free(struct segment *segment)
{
    struct replay_heap *heap = heap_of(segment);
    heap->account->stats.driver_frees++;
    heap->held -= size_round(segment->size);
    heap->footprint->now -= size_round(segment->size);
    pool_forget(segment);
}

static struct segment *add_idle(struct replayer *replayer, struct replay_heap *heap, size_t size)
{
    return must(pool_add_idle(&heap->pool, driver_allocate(replayer, heap, size), size));
}

static void allocate_ahead(struct replayer *replayer, struct replay_heap *heap,
                           const struct block_count *entry)
{
    struct budget *budget = &heap->account->budget;
    size_t size = amount_of(entry->size, heap->account->capacity);
    if (size == 0 || size > heap->account->max_pooled)
        return;
    size_t segment_size = pool_segment_size(&heap->pool, size);
    for (size_t added = 0; added < entry->count && budget_has_room(budget, segment_size);
         added += segment_size / pool_block_size(&heap->pool, size)) {
        add_idle(replayer, heap, segment_size);
        heap->reserved += segment_size;
        budget->reserved += segment_size;
    }
}

static struct replay_heap *heap_for(struct replayer *replayer, const struct walk *walk)
{
    const struct trace_row *row = &walk->row;
    size_t number = account_number(row->device);
    struct account *account = &replayer->accounts[number];
    struct replay_heap *heap = NULL;
    LL_FOREACH (replayer->heaps, heap)
        if (heap->account == account && heap->context == row->context && heap->flags == row->flags)
            return heap;

    if (!account->settings)
        account_open(account, &replayer->settings, row->device, walk->usage[number].capacity);
    heap = must(calloc(1, sizeof *heap));
    heap->account = account;
    heap->footprint = &replayer->footprints[number];
    heap->context = row->context;
    heap->flags = row->flags;
    account_init_pool(account, &heap->pool, &replayer->index);
    LL_PREPEND(replayer->heaps, heap);
    if (account->arena)
        pool_keep(add_idle(replayer, heap, account->arena));
    for (size_t i = 0; i < account->options->prealloc.length; i++)
        allocate_ahead(replayer, heap, &account->options->prealloc.entries[i]);
    return heap;
}

static struct block *allocate(struct replayer *replayer, const struct walk *walk)
{
    size_t bytes = walk->row.bytes;
    struct replay_heap *heap = heap_for(replayer, walk);
    bool pooled = !walk->row.bypass && bytes <= heap->account->max_pooled;
    struct block *block = pooled ? pool_take(&heap->pool, bytes) : NULL;
    heap->account->stats.hits += block != NULL;
    if (block)
        return block;
    size_t size = pooled ? pool_segment_size(&heap->pool, bytes) : bytes + heap->pool.padding;
    uint64_t address = driver_allocate(replayer, heap, size);
    return must(pool_add_live(&heap->pool, address, size, bytes, !pooled));
}

static void trim(const struct replayer *replayer, const struct replay_heap *freed_to)
{
    while (budget_exceeded(&freed_to->account->budget)) {
        struct segment *segment = NULL;
        const struct replay_heap *heap = NULL;
        LL_FOREACH (replayer->heaps, heap)
            if (heap->account == freed_to->account && heap->context == freed_to->context)
                segment = pool_next_to_trim(&heap->pool, 0, segment);
        if (!segment)
            return;
        driver_free(segment);
    }
}

static void free_block(const struct replayer *replayer, struct block *block, bool bypass)
{
    const struct replay_heap *heap = heap_of(block->segment);
    if ((bypass || block->segment->single_use) && block_fills_segment(block)) {
        driver_free(block->segment);
    } else {
        pool_give(block);
        trim(replayer, heap);
    }
}

static void forget_heap(struct replayer *replayer, struct replay_heap *heap)
{
    pool_forget_all(&heap->pool);
    heap->account->budget.reserved -= heap->reserved;
    heap->footprint->now -= heap->held;
    LL_DELETE(replayer->heaps, heap);
    free(heap);
}

static void reset(struct replayer *replayer, uint64_t context)
{
    struct replay_heap *heap = NULL;
    struct replay_heap *next = NULL;
    LL_FOREACH_SAFE (replayer->heaps, heap, next)
        if (heap->context == context)
            forget_heap(replayer, heap);
}

static struct block **slot_of(struct replayer *replayer, const struct walk *walk)
{
    if (walk->slot >= replayer->block_capacity) {
        replayer->block_capacity = 2 * walk->slot + 1;
        replayer->blocks =
            must(realloc(replayer->blocks, replayer->block_capacity * sizeof(struct block *)));
    }
    return &replayer->blocks[walk->slot];
}

void replayer_read_settings(void)
{
    options_read(&settings, environ, log_to_stderr);
    if (settings.free == FREE_DEFER || amount_is_set(settings.quarantine) || settings.idle_release)
        log_to_stderr("a replay leaves out deferred frees, the quarantine and idle release");
}

void replayer_event(struct replayer *replayer, struct walk *walk)
{
    const struct trace_row *row = &walk->row;
    if (walk->reader.csv.failed)
        return;
    if (replayer->next_address > UINT64_MAX / 2)
        csv_complain(&walk->reader.csv, "the allocations so far add up to more than 8 EiB");
    else if (row->op == TRACE_ALLOC)
        *slot_of(replayer, walk) = allocate(replayer, walk);
    else if (row->op == TRACE_FREE)
        free_block(replayer, replayer->blocks[walk->slot], row->bypass);
    else if (row->op == TRACE_RESET)
        reset(replayer, row->context);
}

void replayer_finish(struct replayer *replayer)
{
    while (replayer->heaps)
        forget_heap(replayer, replayer->heaps);
    free(replayer->blocks);
}
