#include "interpose/state/lifetime.h"

#include "config/host_memory.h"
#include "interpose/driver/gpu.h"
#include "interpose/driver/source.h"
#include "interpose/state/closing.h"
#include "interpose/state/events.h"
#include "interpose/state/primary.h"
#include "interpose/state/process_entry.h"
#include "interpose/state/stream_table.h"
#include "interpose/state/unpooled.h"
#include "report/record/trace.h"

#include <stdlib.h>

void (*lifetime_on_first_use)(void);

void lifetime_begin(void)
{
    static pthread_once_t first = PTHREAD_ONCE_INIT;
    pthread_once(&first, lifetime_on_first_use);
}

static unsigned learners GUARDED; /* threads that are asking the driver about a new context */
RESET_IN_CHILD(learners);

bool lifetime_is_learning(void)
{
    return learners > 0;
}

/* What the driver says of the context that owns the current context's memory. */
struct owner {
    CUcontext handle;
    context_id id;
    CUdevice device;
    bool is_integrated, pages_on_demand;
    size_t device_memory, host_memory;
};

static bool current_is_green(void)
{
    CUgreenCtx green = NULL;
    return driver.cuStreamGetGreenCtx(NULL, &green) == CUDA_SUCCESS && green;
}

WITHOUT_LOCK static bool ask_for_owner(context_id id, struct owner *owner)
{
    if (current_check(id) != CUDA_SUCCESS ||
        driver.cuCtxGetCurrent(&owner->handle) != CUDA_SUCCESS ||
        driver.cuCtxGetDevice(&owner->device) != CUDA_SUCCESS || owner->device >= DEVICE_LIMIT)
        return false;
    if (current_is_green())
        owner->handle = primary_ask_for_handle(owner->device);
    process_entry_add_gpu(owner->device);
    owner->is_integrated = gpu_is_integrated(owner->device);
    owner->pages_on_demand =
        current_device_attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
    static _Atomic size_t host_memory;
    if (!host_memory)
        host_memory = host_memory_size("");
    owner->host_memory = host_memory;
    return owner->handle && driver.cuCtxGetId(owner->handle, &owner->id) == CUDA_SUCCESS &&
           driver.cuDeviceTotalMem_v2(&owner->device_memory, owner->device) == CUDA_SUCCESS;
}

static struct account *open_account(enum memory_kind kind, const struct owner *owner)
{
    struct memory memory = memory_of(kind, owner->device);
    struct account *account = state_account(memory);
    if (account->settings)
        return account;
    account_open(account, &settings, memory,
                 kinds[kind].is_on_gpu ? owner->device_memory : owner->host_memory);
    /* Without demand paging, the driver moves every managed block to the GPU at each launch. */
    if (kinds[kind].is_paged && !owner->pages_on_demand)
        account->max_pooled = 0;
    /* Without context events the GPU never looks idle, so these kinds could never go back. */
    if (kinds[kind].needs_idle_gpu && !driver_exports.cuCtxRecordEvent)
        account->max_pooled = 0;
    account->budget.lifetime = account->ages ? STALE_AGE + TICK : 0;
    account->budget.shares_pages = true;
    account->budget.returns_at_once = kinds[kind].is_kept_by_driver;
    /* What is allocated ahead is the user's reservation, which nothing would restore. */
    account->budget.is_reclaimable = kind == MEMORY_DEVICE && !account->is_preallocated;
    if (kinds[kind].opens_with_context)
        TRACE(account, TRACE_MEMORY, .bytes = account->capacity);
    if (account->budget.watched_fits > 0)
        TRACE(account, TRACE_QUERY, .bytes = 0);
    return account;
}

void lifetime_note_use(struct account *account)
{
    const struct kind *kind = &kinds[account->memory.kind];
    if (kind->opens_with_context || account->is_in_use)
        return;
    account->is_in_use = true;
    TRACE(account, TRACE_MEMORY, .bytes = account->capacity);
    struct account *device = state_account(memory_of(MEMORY_DEVICE, account->memory.device));
    account_join(device, account);
    /* A neighbour needs no answer to get paged memory, which the driver evicts. */
    account->budget.is_reclaimable =
        device->budget.is_reclaimable && account->budget.partner && !kind->is_paged;
}

NEEDS_LOCK static struct context *add_context(const struct owner *owner)
{
    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->handle = owner->handle;
    context->id = owner->id;
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++) {
        heap_open(&context->heaps[kind], open_account(kind, owner), context, &state.index);
        context->heaps[kind].context_id = owner->id;
    }
    if (owner->is_integrated)
        account_join(context->heaps[MEMORY_DEVICE].account, context->heaps[MEMORY_PINNED].account);
    context_add(context);
    return context;
}

MAY_DROP_LOCK RARE static void record_current(context_id id)
{
    /* Asking whether a context is green touches its default stream, which would end a capture. */
    if (state_forbids_waits())
        return;

    struct owner owner;
    state_claim_and_unlock(&learners);
    lifetime_begin();
    bool answered = ask_for_owner(id, &owner);
    state_lock_and_unclaim(&learners);

    /* A new context can get the handle of one whose teardown has yet to drop its records. */
    if (!answered || !closing_await(owner.handle) || context_find(id))
        return;
    /* A reset that the hooks could not see leaves records under the same handle. */
    struct context *earlier = context_with_handle(owner.handle);
    if (earlier && earlier->id < owner.id)
        lifetime_forget(earlier, LOST_BY_RESET);
    struct context *context = context_find(owner.id) ?: add_context(&owner);
    if (context && id != owner.id)
        context_add_alias(id, context);
}

struct context *lifetime_learn(context_id id)
{
    struct context *context = closing_await_context(id);
    if (context)
        return context;
    record_current(id);
    return closing_await_context(id);
}

WITHOUT_LOCK static CUresult learn_current(void *owner_id)
{
    context_id id = current_id();
    if (id == NO_CONTEXT || !state_lock_if_safe())
        return CUDA_SUCCESS;
    const struct context *context = lifetime_learn(id);
    if (context)
        *(context_id *)owner_id = context->id;
    state_unlock();
    return CUDA_SUCCESS;
}

context_id lifetime_learn_handle(CUcontext handle)
{
    context_id id = NO_CONTEXT;
    if (handle)
        current_run_in(handle, learn_current, &id);
    else
        learn_current(&id);
    return id;
}

static void unmap_segments(const struct heap *heap)
{
    FOR_EACH_BLOCK (&state.index, block) {
        if (block_heap_if_any(block) != heap || block->left)
            continue;
        struct extent extent = extent_of(block->segment);
        if (sources[extent.origin].unmap)
            sources[extent.origin].unmap(&extent);
    }
}

NEEDS_LOCK static void end_blocks(const struct heap *heap, enum event_type loss)
{
    FOR_EACH_BLOCK (&state.index, block) {
        if (block_heap_if_any(block) != heap ||
            (block->state != BLOCK_LIVE && block->state != BLOCK_FREEING))
            continue;
        struct event event = event_of(block, block->state == BLOCK_LIVE ? loss : FREED, NULL);
        events_emit(&event);
    }
}

NEEDS_LOCK static void forget_heap(struct heap *heap, enum event_type loss)
{
    /* A walk of the index also passes the blocks of every other context. */
    if (heap->pool.segment_count > 0)
        end_blocks(heap, loss);
    if (heap->pool.segment_count > 0 && sources[heap->modes.origin].unmap)
        unmap_segments(heap);
    heap_forget(heap);
    process_entry_update(heap->account);
}

void lifetime_forget(struct context *context, enum event_type loss)
{
    stream_table_forget(context);
    context_remove(context);
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
        FOR_EACH_HEAP (&context->heaps[kind], heap)
            forget_heap(heap, loss);
    unpooled_note_loss(context, loss);
    TRACE(context->heaps[MEMORY_DEVICE].account, TRACE_RESET, .context = context->id);
    markers_forget(&context->markers);
    if (!context->staging.is_taken)
        ring_forget(&context->staging.ring);
    context_free(context);
}
