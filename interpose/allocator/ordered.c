#include "interpose/allocator/ordered.h"

#include "interpose/allocator/graphs.h"
#include "interpose/allocator/track_unpooled.h"
#include "interpose/checks/post_mortem.h"
#include "interpose/frameworks/tensors.h"
#include "interpose/reclaim/available.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/reclaim/retention.h"
#include "interpose/state/closing.h"
#include "interpose/state/lifetime.h"
#include "pool/policy.h"
#include "report/record/outcome.h"

struct allocation {
    uint64_t address, nanoseconds;
    size_t size;
    context_id context;
    CUmemoryPool pool; /* NULL for a graph's memory, which only a launch allocates */
    struct memory memory;
    cuuint64_t reserved; /* by the pool, just afterwards */
    struct stack *stack;
};

static void ask_for_pool(struct allocation *allocation)
{
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                        CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
    int device = 0;
    unsigned type = 0;
    driver.cuPointerGetAttributes(3, attributes, (void *[]){&allocation->pool, &device, &type},
                                  allocation->address);
    allocation->memory =
        memory_of(type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_STREAM_ORDERED, device);
}

static bool ask_if_kept(struct allocation *allocation)
{
    const struct account *current = cache_current_account();
    CUmemoryPool pool = current ? retention_pool_of(current->memory.device) : NULL;
    return pool && allocation->pool == pool &&
           driver.cuCtxGetId(NULL, &allocation->context) == CUDA_SUCCESS &&
           driver.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                                        &allocation->reserved) == CUDA_SUCCESS;
}

NEEDS_LOCK static void add_block(struct heap *heap, const struct allocation *allocation)
{
    struct account *account = heap->account;
    bool is_hit = allocation->reserved <= retention_threshold(account);
    retention_note_reserved(account, allocation->reserved);
    account->stats.driver_allocations += !is_hit;
    account->stats.driver_nanoseconds += is_hit ? 0 : allocation->nanoseconds;
    lifetime_note_use(account);
    policy_note_ordered_allocation(heap, allocation->size);
    budget_set_in_drivers_pool(&account->budget,
                               size_less(account->budget.in_drivers_pool, allocation->size));
    struct block *block =
        policy_add_miss(heap, allocation->address, allocation->size, allocation->size, 0, true);
    if (!block) {
        outcome_note_gap(GAP_UNRECORDED);
        return;
    }
    block->segment->origin = ORIGIN_STREAM_ORDERED;
    events_emit_allocation(block, is_hit ? ALLOCATED_FROM_CACHE : ALLOCATED_BY_DRIVER,
                           allocation->stack, allocation->nanoseconds);
}

/* False if the context can have no records now. */
MAY_DROP_LOCK static bool record(const struct allocation *allocation)
{
    closing_await_range(allocation->address, allocation->size);
    struct context *context = lifetime_learn(allocation->context);
    if (!context || state.exiting || state.stopped)
        return false;
    struct account *account = context->heaps[MEMORY_STREAM_ORDERED].account;
    add_block(&context->heaps[MEMORY_STREAM_ORDERED], allocation);
    if (allocation->reserved > retention_threshold(account) && available_is_due(account))
        available_measure(account, allocation->context);
    retention_keep(account, account->budget.used);
    reclaimer_watch(account);
    return true;
}

FLAT void ordered_note_allocation(uint64_t address, size_t size, uint64_t start,
                                  const struct site *site)
{
    struct allocation allocation = {
        .address = address, .nanoseconds = clock_nanoseconds() - start, .size = size};
    if (!address || !size)
        return;
    if (state_is_interrupted()) {
        outcome_note_gap(GAP_UNRECORDED);
        return;
    }
    /* Even reading a pool's attribute would invalidate a capture. */
    CUstreamCaptureMode mode = current_relax_capture();
    ask_for_pool(&allocation);
    bool is_ours = ask_if_kept(&allocation);
    current_restore_capture(mode);
    if (is_ours) {
        allocation.stack = stack_of_allocation(site);
        state_lock();
        is_ours = record(&allocation);
        state_unlock();
        stack_release(allocation.stack);
    }
    if (!allocation.pool)
        graphs_note_capture(address, site);
    else if (!is_ours)
        track_allocation((struct tracked){.name = address,
                                          .size = size,
                                          .memory = allocation.memory,
                                          .nanoseconds = allocation.nanoseconds,
                                          .outlives_context = true},
                         site);
    if (allocation.pool && !is_ours && profile_is_on())
        tensors_note_pool(allocation.pool);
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

void ordered_note_free(const struct event *event)
{
    struct account *account = event->account;
    retention_update_budget(account);
    events_emit(event);
    account->stats.driver_frees += retention_threshold(account) == 0;
    retention_keep(account, account->budget.used + event->block.size);
    reclaimer_watch(account);
}
