#include "interpose/reclaim/release.h"

#include "interpose/state/backend.h"
#include "interpose/state/claim.h"
#include "interpose/state/process_entry.h"
#include "report/record/trace.h"

#include <utlist.h>

struct release {
    struct account *account;
    CUstream stream;      /* NULL for the plain free */
    struct segment *next; /* the first that has not been freed */
    const struct batch *batch;
    struct release *earlier; /* in the list of those under way */
};

static struct release *under_way GUARDED;
RESET_IN_CHILD(under_way);

/* A library beneath the pool, such as a quota's, may credit a block only to the matching free. */
static bool allocates_from_the_driver(void)
{
    return driver.cuMemAlloc_v2 == driver_exports.cuMemAlloc_v2 &&
           driver.cuMemFree_v2 == driver_exports.cuMemFree_v2;
}

static CUresult open_stream(void *stream)
{
    return allocates_from_the_driver() &&
                   current_device_attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
               ? driver.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING)
               : CUDA_ERROR_NOT_SUPPORTED;
}

NEEDS_LOCK static void set_route(struct context *context, enum route route)
{
    struct account *account = context->heaps[MEMORY_DEVICE].account;
    context->route = route;
    account->budget.returns_at_once = route == ROUTE_STREAM;
    process_entry_update(account);
    if (route != ROUTE_STREAM)
        launch_gate_install();
}

void release_prepare(struct context *context, enum memory_kind kind)
{
    if (!kinds[kind].frees_in_stream)
        launch_gate_install();
    if (!kinds[kind].frees_in_stream || context->route != ROUTE_UNKNOWN)
        return;
    context->route = ROUTE_OPENING;
    CUresult result = claim_run(context, CLAIM_USE, open_stream, &context->release_stream);
    set_route(context, result == CUDA_SUCCESS               ? ROUTE_STREAM
                       : result == CUDA_ERROR_NOT_SUPPORTED ? ROUTE_WAITING
                                                            : ROUTE_UNKNOWN);
}

void release_add(struct batch *batch, struct segment *segment)
{
    struct budget *budget = segment->pool->budget;
    size_t before = budget->page_bytes;
    pool_detach(segment);
    batch->page_bytes += before - budget->page_bytes;
    batch->count++;
    LL_PREPEND(batch->segments, segment);
}

WITHOUT_LOCK static CUresult free_segments(void *data)
{
    struct release *release = data;
    const struct segment *first = release->next;
    CUresult result = CUDA_SUCCESS;
    while (release->next && result == CUDA_SUCCESS) {
        struct extent extent = extent_of(release->next);
        result = release->stream ? backend_free_in_stream(release->account, extent, release->stream)
                                 : backend_free(release->account, extent);
        if (result == CUDA_SUCCESS)
            release->next = release->next->next;
    }
    /* In a checkpointed process, synchronising a stream crashes. */
    if (release->stream && release->next != first)
        backend_finish_frees(release->account, release->stream);
    return result;
}

RARE CUresult release_batch(const struct batch *batch)
{
    struct heap *heap = heap_of(batch->segments);
    struct account *account = heap->account;
    struct context *context = heap->context;
    struct release release = {.account = account,
                              .stream = release_waits(heap) ? NULL : context->release_stream,
                              .next = batch->segments,
                              .batch = batch};
    unsigned *releasers = &context->releasers[account->memory.kind];
    ++*releasers;
    account->budget.leaving_page_bytes += batch->page_bytes;
    process_entry_settles_in(RELEASE_TIMEOUT);
    LL_PREPEND2(under_way, &release, earlier);
    CUresult result = claim_run(context, CLAIM_USE, free_segments, &release);
    LL_DELETE2(under_way, &release, earlier);
    lock_wake_all(&state.lock);
    account->budget.leaving_page_bytes -= batch->page_bytes;
    state_count_down(releasers);

    /* Records of memory that has gone with its context would hide the address's next use. */
    bool is_gone = result == CUDA_ERROR_CONTEXT_IS_DESTROYED || !context_find(context->id);
    if (result != CUDA_SUCCESS && release.stream && is_gone)
        context->route = ROUTE_WAITING;
    else if (result != CUDA_SUCCESS && release.stream)
        set_route(context, ROUTE_WAITING);
    bool was_refused = false;
    struct segment *segment = NULL;
    struct segment *next = NULL;
    LL_FOREACH_SAFE (batch->segments, segment, next) {
        was_refused |= segment == release.next;
        if (!was_refused || is_gone || !pool_reattach(segment)) {
            TRACE(account, TRACE_RELEASE, .bytes = segment->size);
            pool_discard(segment);
        }
    }
    process_entry_update(account);
    process_entry_settles_in(0);
    return result;
}

NEEDS_LOCK static bool is_leaving(uint64_t address)
{
    for (const struct release *release = under_way; release; release = release->earlier)
        for (const struct segment *at = release->batch->segments; at; at = at->next)
            if (at->first.address == address)
                return true;
    return false;
}

bool release_await(uint64_t address)
{
    return is_leaving(address) && state_wait();
}
