#include "interpose/allocator/prealloc.h"

#include "interpose/allocator/idle.h"
#include "interpose/state/backend.h"
#include "interpose/state/closing.h"
#include "report/log.h"
#include "report/text.h"

/* With the lock held, which it drops. NULL if the driver has no more. */
static struct segment *add_segment(context_id id, unsigned number, struct account *account,
                                   size_t size)
{
    struct extent extent = {.size = size, .huge = settings.huge_pages};
    slow_call_begin(NULL);
    CUresult result = backend_allocate(account, number, &extent);
    slow_call_end(NULL);
    if (result != CUDA_SUCCESS)
        return NULL;

    closing_await_range(extent.address, size);
    struct heap *heap = closing_await_heap(id, number);
    struct segment *segment = heap ? pool_add_idle(&heap->pool, extent.address, size) : NULL;
    if (segment)
        segment->tag = extent.huge ? SEGMENT_HUGE : 0;
    /* The driver's own memory has gone if its context has. */
    if (!segment && (heap || extent.huge)) {
        slow_call_begin(NULL);
        backend_free(account, extent);
        slow_call_end(NULL);
    }
    return segment;
}

/* With the lock held. Returns NULL, or why it had to stop. */
static const char *add_blocks(context_id id, unsigned number, size_t size, size_t count,
                              size_t *added)
{
    struct heap *heap = closing_await_heap(id, number);
    if (!heap)
        return "the context is gone";
    struct account *account = heap->account;
    if (size == 0 || size > account->max_pooled)
        return "blocks of that size are not pooled";

    size_t segment_size = pool_segment_size(&heap->pool, size);
    size_t block_size = pool_block_size(&heap->pool, size);
    for (; *added < count; *added += segment_size / block_size) {
        if (!budget_has_room(&account->budget, segment_size))
            return "the cache limit is reached";
        const struct segment *segment = add_segment(id, number, account, segment_size);
        if (!segment)
            return "the driver has no more";
        heap_of(segment)->reserved += segment_size;
        account->budget.reserved += segment_size;
    }
    return NULL;
}

static const char *setting_for(const struct account *account)
{
    return account->kind == MEMORY_DEVICE ? "GPUPOOL_DEVICE" : "GPUPOOL_PINNED";
}

static void reserve_arena(context_id id, unsigned number, struct account *account)
{
    state_lock();
    struct segment *segment = add_segment(id, number, account, account->arena);
    if (segment)
        pool_keep(segment);
    state_unlock();
    if (!segment)
        log_warning("%s_ARENA: the driver cannot spare %s; the pool grows as it is used",
                    setting_for(account), text_size(account->arena).chars);
}

static void stock(context_id id, unsigned number, const struct account *account,
                  const struct block_count *entry)
{
    size_t size = amount_of(entry->size, account->capacity);
    size_t added = 0;
    state_lock();
    const char *problem = add_blocks(id, number, size, entry->count, &added);
    state_unlock();
    if (problem)
        log_warning("%s_PREALLOC: allocated %zu of %s of %s ahead: %s", setting_for(account), added,
                    text_count(entry->count, "block").chars, text_size(size).chars, problem);
}

RARE void prealloc_heap(struct heap *heap)
{
    struct account *account = heap->account;
    context_id id = heap->context->id;
    unsigned number = heap_number(heap);
    heap->needs_prealloc = false;
    state_unlock();

    if (account->arena)
        reserve_arena(id, number, account);
    const struct block_list *list = &account->options->prealloc;
    for (size_t i = 0; i < list->length; i++)
        stock(id, number, account, &list->entries[i]);
    idle_watch();
    state_lock();
}
