#include "interpose/allocator/prealloc.h"

#include "interpose/reclaim/reclaimer.h"
#include "interpose/state/backend.h"
#include "interpose/state/closing.h"
#include "pool/policy.h"
#include "report/io/log.h"
#include "report/io/text.h"

/* How to find a heap again, once the lock has been dropped. */
struct heap_key {
    context_id id;
    struct account *account;
    unsigned flags;
    enum origin origin;
};

MAY_DROP_LOCK static struct heap *await_heap(const struct heap_key *key)
{
    struct heap *first = context_heaps_in(closing_await_context(key->id), key->account);
    return first ? heap_find(first, key->flags, 0) : NULL;
}

MAY_DROP_LOCK static struct segment *add_segment(size_t size, void *data)
{
    const struct heap_key *key = data;
    struct extent extent = {.size = size, .origin = key->origin, .flags = key->flags};
    state_unlock();
    CUresult result = backend_allocate(key->account, &extent);
    state_lock();
    if (result != CUDA_SUCCESS)
        return NULL;

    closing_await_range(extent.address, size);
    struct heap *heap = await_heap(key);
    struct segment *segment = heap ? pool_add_idle(&heap->pool, extent.address, size) : NULL;
    if (segment)
        segment->origin = (uint8_t)extent.origin;
    /* The driver's own memory has gone if its context has. */
    if (!segment && (heap || sources[extent.origin].unmap)) {
        state_unlock();
        backend_free(key->account, extent);
        state_lock();
    }
    return segment;
}

static void warn(const struct account *account, const struct prealloc_step *step,
                 const char *problem)
{
    const char *variables = kinds[account->memory.kind].variables;
    if (step->is_arena)
        log_warning("%s_ARENA: the driver cannot spare %s; the pool grows as it is used", variables,
                    text_size(step->size).chars);
    else
        log_warning("%s_PREALLOC: allocated %zu of %s of %s ahead: %s", variables, step->added,
                    text_count(step->count, "block").chars, text_size(step->size).chars, problem);
}

RARE void prealloc_heap(struct heap *heap)
{
    struct heap_key key = {.id = heap->context->id,
                           .account = heap->account,
                           .flags = heap->flags,
                           .origin = heap->modes.origin};
    heap->needs_prealloc = false;
    struct prealloc_step step;
    for (size_t i = 0; policy_prealloc_step(key.account, i, &step); i++) {
        heap = await_heap(&key);
        const char *problem =
            heap ? policy_run_prealloc_step(heap, &step, add_segment, &key) : "the context is gone";
        state_unlock();
        if (problem)
            warn(key.account, &step, problem);
        state_lock();
    }
    reclaimer_watch(key.account);
}
