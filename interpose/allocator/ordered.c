#include "interpose/allocator/ordered.h"

#include "interpose/allocator/graphs.h"
#include "interpose/allocator/track_unpooled.h"
#include "interpose/checks/post_mortem.h"
#include "interpose/frameworks/tensors.h"
#include "interpose/reclaim/available.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/reclaim/retention.h"
#include "interpose/state/lifetime.h"
#include "interpose/state/unpooled.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"

struct allocation {
    uint64_t address, nanoseconds;
    size_t size;
    context_id context;
    size_t reserved; /* by the pool, just afterwards; 0 if it was not read */
    struct stack *stack;
};

FLAT struct ordered_request ordered_begin(CUmemoryPool named, CUstream stream, size_t size)
{
    struct pool_key key = {
        .epoch = state_epoch(), .context = current_id(), .stream = stream, .named = named};
    struct ordered_pool pool = ordered_pool_recall(&key);
    bool is_timed = !pool.handle || profile_is_on() ||
                    (pool.is_kept && retention_may_grow(pool.memory.device, size));
    return (struct ordered_request){
        .key = key, .pool = pool, .size = size, .start = is_timed ? clock_nanoseconds() : 0};
}

/* False if the context can have no records now. */
MAY_DROP_LOCK static bool record(const struct allocation *allocation)
{
    struct context *context = lifetime_learn(allocation->context);
    if (!context || state.exiting || state.stopped)
        return false;
    struct heap *heap = &context->heaps[MEMORY_STREAM_ORDERED];
    struct account *account = heap->account;
    bool is_hit = retention_note_allocation(account, allocation->reserved);
    account->stats.driver_allocations += !is_hit;
    account->stats.driver_nanoseconds += is_hit ? 0 : allocation->nanoseconds;
    lifetime_note_use(account);
    struct block *block = unpooled_add_counted(allocation->address, allocation->size, heap);
    if (block)
        events_emit_allocation(block, is_hit ? ALLOCATED_FROM_CACHE : ALLOCATED_BY_DRIVER,
                               allocation->stack, allocation->nanoseconds);
    if (!is_hit && available_is_due(account))
        available_measure(account, allocation->context);
    retention_keep(account);
    reclaimer_watch(account);
    return true;
}

WITHOUT_LOCK static bool count(const struct ordered_request *request, uint64_t address,
                               uint64_t nanoseconds, const struct site *site)
{
    struct allocation allocation = {
        .address = address,
        .nanoseconds = nanoseconds,
        .size = request->size,
        .context = request->key.context,
        .reserved = request->start ? retention_read_reserved(request->pool.handle) : 0,
        .stack = stack_of_allocation(site)};
    state_lock();
    bool is_counted = record(&allocation);
    state_unlock();
    stack_release(allocation.stack);
    return is_counted;
}

WITHOUT_LOCK static void track(const struct ordered_request *request, uint64_t address,
                               uint64_t nanoseconds, const struct site *site)
{
    track_allocation_in(request->key.context,
                        (struct tracked){.name = address,
                                         .size = request->size,
                                         .memory = request->pool.memory,
                                         .nanoseconds = nanoseconds,
                                         .outlives_context = true},
                        site);
    if (profile_is_on())
        tensors_note_pool(request->pool.handle);
}

FLAT void ordered_note_allocation(struct ordered_request *request, uint64_t address,
                                  const struct site *site)
{
    uint64_t nanoseconds = request->start ? clock_nanoseconds() - request->start : 0;
    if (!address || !request->size)
        return;
    if (state_is_interrupted()) {
        outcome_note_gap(GAP_UNRECORDED);
        return;
    }
    if (!request->pool.handle)
        request->pool = ordered_pool_learn(&request->key, address);
    if (!request->pool.handle)
        graphs_note_capture(address, site);
    else if (!request->pool.is_kept || !count(request, address, nanoseconds, site))
        track(request, address, nanoseconds, site);
}

void ordered_note_free(struct account *account)
{
    account->stats.driver_frees += retention_threshold(account) == 0;
    retention_keep(account);
    reclaimer_watch(account);
}

CUresult ordered_trim(CUmemoryPool pool, size_t most)
{
    retention_pause(pool);
    CUresult result = driver.cuMemPoolTrimTo(pool, most);
    tensors_note_pool(pool);
    return result;
}

RARE void ordered_note_refusal(size_t size, const struct site *site)
{
    CUdevice device = 0;
    if (profile_is_on() && driver.cuCtxGetDevice(&device) == CUDA_SUCCESS)
        post_mortem_note_refusal(memory_of(MEMORY_STREAM_ORDERED, device), size, site);
}
