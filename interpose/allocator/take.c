#include "interpose/allocator/take.h"

#include "base/clock.h"
#include "interpose/allocator/cache.h"
#include "interpose/allocator/defer.h"
#include "interpose/allocator/prealloc.h"
#include "interpose/allocator/release.h"
#include "interpose/state/backend.h"
#include "interpose/state/closing.h"
#include "interpose/state/forks.h"
#include "interpose/state/ledger.h"
#include "interpose/state/lifetime.h"

/* What to ask of the driver when the cache has nothing. */
struct miss {
    struct account *account; /* NULL if the pool cannot keep track of the block */
    size_t best_size, least_size;
    bool single_use;
    bool bypass;
    bool needs_stream; /* for releasing what will be cached */
    bool is_shared;    /* the new memory would serve other threads' misses too */
};

static struct heap *find_heap(const struct request *request)
{
    struct context *context = lifetime_learn(request->context);
    return context && !state.stopped ? &context->heaps[request->heap] : NULL;
}

static bool is_pooled(const struct heap *heap, size_t size)
{
    return heap && !state_bypasses_pool() && size <= heap->account->max_pooled;
}

static uint64_t hand_over(const struct request *request, struct block *block, bool hit, bool bypass)
{
    block->note = stack_retain(request->stack);
    if (request->heap != DEVICE_HEAP)
        forks_stamp(block);
    ledger_note_allocation(block, hit, bypass);
    return block->address;
}

RARE static struct miss miss_in(const struct heap *heap, size_t size)
{
    struct miss miss = {.least_size = size, .single_use = true, .bypass = state_bypasses_pool()};
    if (!heap)
        return miss;
    miss.account = heap->account;
    miss.is_shared = heap->needs_prealloc && !miss.bypass;
    miss.needs_stream = heap_number(heap) == DEVICE_HEAP && heap->account->max_pooled > 0 &&
                        heap->context->route == ROUTE_UNKNOWN && !miss.bypass;
    if (is_pooled(heap, size)) {
        miss.best_size = pool_segment_size(&heap->pool, size);
        miss.least_size = pool_least_segment_size(&heap->pool, size);
        miss.single_use = false;
        miss.is_shared |= heap->pool.carving == CARVE_ANY;
    } else if (size <= SIZE_POOLABLE_MAX) {
        miss.least_size += heap->pool.padding;
    }
    return miss;
}

static bool take_cached(const struct request *request, bool may_poll, uint64_t *address,
                        struct miss *miss)
{
    size_t size = request->size;
    if (!state_enter())
        return false;
    struct heap *heap = find_heap(request);
    struct block *block = is_pooled(heap, size) ? pool_take(&heap->pool, size) : NULL;
    if (!block && may_poll && is_pooled(heap, size) && defer_should_poll(heap, size)) {
        defer_poll(request->context);
        heap = find_heap(request);
        block = is_pooled(heap, size) ? pool_take(&heap->pool, size) : NULL;
    }
    if (block)
        *address = hand_over(request, block, true, false);
    else
        *miss = miss_in(heap, size);
    state_unlock();
    return block != NULL;
}

/* The free parts of segments that are in use cannot go back to the driver, but can be used here. */
static bool take_leftover(const struct request *request, const struct account *account,
                          uint64_t *address)
{
    state_lock();
    defer_settle(request->context, account, true);
    struct heap *heap = request->size <= SIZE_POOLABLE_MAX ? find_heap(request) : NULL;
    struct block *block = heap ? pool_take_any(&heap->pool, request->size) : NULL;
    if (block)
        *address = hand_over(request, block, true, false);
    state_unlock();
    return block != NULL;
}

static bool record(const struct request *request, const struct miss *miss, struct extent extent)
{
    state_lock();
    closing_await_range(extent.address, extent.size);
    struct context *context = lifetime_learn(request->context);
    struct heap *heap = context ? &context->heaps[request->heap] : NULL;
    struct block *block = !heap ? NULL
                                : pool_add_live(&heap->pool, extent.address, extent.size,
                                                request->size, miss->single_use);
    if (block) {
        block->segment->tag = extent.huge ? SEGMENT_HUGE : 0;
        heap->account->stats.too_large += request->size > heap->account->max_pooled;
        hand_over(request, block, false, miss->bypass);
    }
    state_unlock();
    return block != NULL;
}

/* Emptying the cache cannot help a request that is larger than the whole memory. */
static bool could_fit(const struct request *request, const struct miss *miss)
{
    return !miss->account || request->size <= miss->account->capacity;
}

static CUresult take_new(const struct request *request, const struct miss *miss, size_t size,
                         uint64_t *address)
{
    struct extent extent = {.address = *address, .size = size};
    extent.huge = settings.huge_pages && settings.pooling && miss->account && !miss->bypass &&
                  could_fit(request, miss);
    CUresult result = backend_allocate(miss->account, request->heap, &extent);
    *address = extent.address;
    /* Without a record the block is simply the driver's, and its free will be forwarded. */
    if (result != CUDA_SUCCESS || !miss->account || record(request, miss, extent) || !extent.huge)
        return result;
    backend_free(miss->account, extent); /* but the driver cannot free this one */
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult take_new_or_leftover(const struct request *request, const struct miss *miss,
                                     uint64_t *address)
{
    if (miss->best_size > miss->least_size &&
        take_new(request, miss, miss->best_size, address) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    const struct account *wanted =
        request->heap == DEVICE_HEAP ? miss->account : &state.accounts[PINNED_ACCOUNT];
    for (int attempts = 0;;) {
        CUresult result = take_new(request, miss, miss->least_size, address);
        if (result != CUDA_ERROR_OUT_OF_MEMORY || !could_fit(request, miss))
            return result;
        /* An arena is tried before it can be given up, and a bad fit only after the cache is. */
        bool may_scavenge = miss->account && (miss->account->arena || attempts > 0);
        if (may_scavenge && take_leftover(request, miss->account, address))
            return CUDA_SUCCESS;
        if (!cache_made_room(result, wanted, &attempts))
            return result;
    }
}

static void open_stream(const struct request *request)
{
    state_lock();
    struct context *context = closing_await_context(request->context);
    if (context)
        release_prepare(context);
    state_unlock();
}

static void allocate_ahead(const struct request *request)
{
    state_lock();
    struct heap *heap = find_heap(request);
    if (heap && heap->needs_prealloc && !state_bypasses_pool())
        prealloc_heap(heap);
    state_unlock();
}

/* Threads that miss together would each add a large segment, so they come one at a time. */
RARE static CUresult serve_miss(const struct request *request, struct miss *miss, uint64_t *address)
{
    static _Thread_local bool is_growing; /* a library beneath the pool may allocate meanwhile */
    if (miss->needs_stream)
        open_stream(request);
    if (!miss->is_shared || is_growing)
        return take_new_or_leftover(request, miss, address);
    pthread_mutex_t *growing = &state.growing[miss->account - state.accounts];
    /* The holder may be waiting for a lock that this thread has in a library beneath the pool. */
    struct timespec deadline = deadline_in(1);
    if (pthread_mutex_timedlock(growing, &deadline) != 0)
        return take_new_or_leftover(request, miss, address);
    is_growing = true;
    allocate_ahead(request);
    CUresult result = take_cached(request, false, address, miss)
                          ? CUDA_SUCCESS
                          : take_new_or_leftover(request, miss, address);
    pthread_mutex_unlock(growing);
    is_growing = false;
    return result;
}

CUresult take_block(const struct request *request, uint64_t *address,
                    const struct account **account)
{
    struct miss miss = {.least_size = request->size};
    if (request->context != NO_CONTEXT && take_cached(request, true, address, &miss))
        return CUDA_SUCCESS;
    CUresult result = serve_miss(request, &miss, address);
    *account = miss.account;
    return result;
}
