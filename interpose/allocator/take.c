#include "interpose/allocator/take.h"

#include "base/timeouts.h"
#include "interpose/allocator/prealloc.h"
#include "interpose/reclaim/available.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/defer.h"
#include "interpose/reclaim/oom.h"
#include "interpose/reclaim/release.h"
#include "interpose/state/backend.h"
#include "interpose/state/closing.h"
#include "interpose/state/events.h"
#include "interpose/state/forks.h"
#include "interpose/state/lifetime.h"
#include "interpose/state/process_entry.h"
#include "pool/policy.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"

struct miss {
    struct account *account; /* NULL if the pool cannot keep track of the block */
    struct plan plan;
    enum origin origin;
    bool bypass;
    struct goal goal;
    bool needs_route;     /* for releasing what will be cached */
    bool needs_shrinking; /* the cache may have to shrink first */
    bool is_shared;       /* the new memory would serve other threads' misses too */
};

/* One for each account, taken before the lock. glibc's initialiser is all zero. */
static pthread_mutex_t growth_mutexes[MEMORY_COUNT];
RESET_IN_CHILD(growth_mutexes);

MAY_DROP_LOCK static struct heap *learn_heap(const struct request *request)
{
    struct context *context = lifetime_learn(request->context);
    return context ? heap_find(&context->heaps[request->kind], request->flags, request->node)
                   : NULL;
}

MAY_DROP_LOCK static struct heap *find_heap(const struct request *request)
{
    struct heap *heap = learn_heap(request);
    return state.stopped ? NULL : heap;
}

NEEDS_LOCK static bool is_pooled(const struct heap *heap, size_t size)
{
    return heap && policy_pools(heap, size, state_bypasses_pool());
}

NEEDS_LOCK static uint64_t hand_over(struct request *request, struct block *block,
                                     enum event_type how)
{
    request->is_ready = !block_heap(block)->modes.prepares;
    forks_stamp(block);
    events_emit_allocation(block, how, request->stack, profile_clock() - request->start);
    process_entry_update(block_heap(block)->account);
    return block->address;
}

/* Emptying the cache cannot help a request that is larger than the whole memory. */
static bool could_fit(const struct request *request, const struct account *account)
{
    return !account || request->size <= account->capacity;
}

RARE static struct miss untracked_miss(const struct request *request)
{
    return (struct miss){.plan.least_size = request->size, .origin = kinds[request->kind].origin};
}

/* `heap` is NULL if the pool cannot keep track of the block. */
NEEDS_LOCK RARE static struct miss miss_in(struct heap *heap, const struct request *request,
                                           bool is_new)
{
    const struct kind *kind = &kinds[request->kind];
    struct miss miss = untracked_miss(request);
    if (!heap)
        return miss;
    miss.account = heap->account;
    miss.bypass = state_bypasses_pool();
    miss.plan = policy_plan_miss(heap, request->size, miss.bypass);
    if (!miss.bypass && could_fit(request, miss.account))
        miss.origin = heap->modes.origin;
    if (is_new && !miss.bypass)
        miss.goal = policy_note_miss(heap, request->size, miss.plan);
    miss.needs_route = heap->account->max_pooled > 0 && !release_is_prepared(heap) && !miss.bypass;
    /* Paged memory takes no device memory until it is touched: see managed.h. */
    miss.needs_shrinking = !miss.bypass && !kind->is_paged && could_fit(request, miss.account) &&
                           (available_is_due(miss.account) || policy_must_evict(heap, &miss.goal) ||
                            policy_would_spill(miss.account, miss.plan.least_size));
    miss.is_shared = policy_allocates_ahead(heap, miss.bypass) ||
                     (!miss.plan.single_use && heap->pool.carving == CARVE_ANY);
    return miss;
}

/* `is_new` is false for the second look of one request. */
WITHOUT_LOCK static bool take_cached(struct request *request, bool is_new, uint64_t *address,
                                     struct miss *miss)
{
    size_t size = request->size;
    if (request->context == NO_CONTEXT || !state_lock_if_safe()) {
        *miss = untracked_miss(request);
        return false;
    }
    struct heap *heap = find_heap(request);
    struct block *block = is_pooled(heap, size) ? policy_take(heap, size, request->shape) : NULL;
    if (!block && is_new && is_pooled(heap, size) && defer_should_poll(heap, size)) {
        defer_poll(request->context);
        heap = find_heap(request);
        block = is_pooled(heap, size) ? policy_take(heap, size, request->shape) : NULL;
    }
    if (block)
        *address = hand_over(request, block, ALLOCATED_FROM_CACHE);
    else
        *miss = miss_in(heap, request, is_new);
    state_unlock();
    return block != NULL;
}

/* The free parts of segments that are in use cannot go back to the driver, but can be used here. */
WITHOUT_LOCK static bool take_leftover(struct request *request, const struct account *account,
                                       uint64_t *address)
{
    state_lock();
    defer_settle(request->context, account, true);
    struct heap *heap = request->size <= SIZE_POOLABLE_MAX ? find_heap(request) : NULL;
    struct block *block = heap ? pool_take_any(&heap->pool, request->size) : NULL;
    if (block)
        *address = hand_over(request, block, ALLOCATED_FROM_CACHE);
    state_unlock();
    return block != NULL;
}

WITHOUT_LOCK static bool record(struct request *request, const struct miss *miss,
                                struct extent extent)
{
    state_lock();
    closing_await_range(extent.address, extent.size);
    struct heap *heap = learn_heap(request);
    if (heap)
        lifetime_note_use(heap->account);
    struct block *block = !heap ? NULL
                                : policy_add_miss(heap, extent.address, extent.size, request->size,
                                                  request->shape, miss->plan.single_use);
    if (block) {
        block->segment->origin = (uint8_t)extent.origin;
        hand_over(request, block, miss->bypass ? ALLOCATED_PAST_CACHE : ALLOCATED_BY_DRIVER);
    }
    state_unlock();
    return block != NULL;
}

WITHOUT_LOCK static CUresult take_new(struct request *request, const struct miss *miss, size_t size,
                                      uint64_t *address)
{
    struct extent extent = {.address = *address,
                            .size = size,
                            .origin = miss->origin,
                            .flags = request->flags,
                            .shape = request->shape};
    CUresult result = backend_allocate(miss->account, &extent);
    *address = extent.address;
    if (result != CUDA_SUCCESS || (miss->account && record(request, miss, extent)))
        return result;
    /* Without a record the block is simply the driver's, and its free will be forwarded. */
    if (!sources[extent.origin].unmap) {
        outcome_note_gap(GAP_UNRECORDED);
        return result;
    }
    backend_free(miss->account, extent); /* but the driver cannot free this one */
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static struct oom oom_of(const struct request *request, const struct miss *miss)
{
    return (struct oom){.kind = request->kind,
                        .device = miss->account ? miss->account->memory.device : CU_DEVICE_INVALID,
                        .size = request->size};
}

/* Under WSL2 an allocation that does not fit goes to host memory, and so never fails. */
WITHOUT_LOCK static void shrink_cache_first(const struct request *request, const struct miss *miss)
{
    state_lock();
    if (available_is_due(miss->account))
        available_measure(miss->account, request->context);
    cache_shrink_for_miss(miss->account, request->context, miss->goal);
    bool would_spill = policy_would_spill(miss->account, miss->plan.least_size);
    state_unlock();
    struct oom oom = oom_of(request, miss);
    if (would_spill)
        oom_reclaim(&oom, CUDA_ERROR_OUT_OF_MEMORY);
}

WITHOUT_LOCK static CUresult take_new_or_leftover(struct request *request, const struct miss *miss,
                                                  uint64_t *address)
{
    if (miss->plan.best_size > miss->plan.least_size &&
        take_new(request, miss, miss->plan.best_size, address) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    for (struct oom oom = oom_of(request, miss);;) {
        CUresult result = take_new(request, miss, miss->plan.least_size, address);
        if (result != CUDA_ERROR_OUT_OF_MEMORY || !could_fit(request, miss->account))
            return result;
        /* An arena is tried before it can be given up, and a bad fit only after the cache is. */
        bool may_scavenge = miss->account && (miss->account->arena || oom.attempts > 0);
        if (may_scavenge && take_leftover(request, miss->account, address))
            return CUDA_SUCCESS;
        if (!oom_reclaim(&oom, result))
            return result;
    }
}

WITHOUT_LOCK static void prepare_route(const struct request *request)
{
    state_lock();
    struct context *context = closing_await_context(request->context);
    if (context)
        release_prepare(context, request->kind);
    state_unlock();
}

WITHOUT_LOCK static void allocate_ahead(const struct request *request)
{
    state_lock();
    struct heap *heap = find_heap(request);
    if (heap && policy_allocates_ahead(heap, state_bypasses_pool()))
        prealloc_heap(heap);
    state_unlock();
}

/* Threads that miss together would each add a large segment, so they come one at a time. */
WITHOUT_LOCK RARE static CUresult serve_miss(struct request *request, struct miss *miss,
                                             uint64_t *address)
{
    static _Thread_local bool is_growing; /* a library beneath the pool may allocate meanwhile */
    if (miss->needs_route)
        prepare_route(request);
    if (miss->needs_shrinking)
        shrink_cache_first(request, miss);
    if (!miss->is_shared || is_growing)
        return take_new_or_leftover(request, miss, address);
    pthread_mutex_t *growing = &growth_mutexes[memory_number(miss->account->memory)];
    struct timespec deadline = deadline_after(GROWTH_TIMEOUT);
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

CUresult take_block(struct request *request, uint64_t *address)
{
    struct miss miss;
    if (take_cached(request, true, address, &miss))
        return CUDA_SUCCESS;
    CUresult result = serve_miss(request, &miss, address);
    request->account = miss.account;
    return result;
}
