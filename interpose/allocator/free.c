#include "interpose/allocator/free.h"

#include "interpose/allocator/exiting.h"
#include "interpose/allocator/free_after_shutdown.h"
#include "interpose/allocator/managed.h"
#include "interpose/allocator/ordered.h"
#include "interpose/allocator/recycle.h"
#include "interpose/allocator/stream_free.h"
#include "interpose/allocator/track_unpooled.h"
#include "interpose/allocator/view.h"
#include "interpose/checks/guard.h"
#include "interpose/checks/misuse.h"
#include "interpose/driver/page_state.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/defer.h"
#include "interpose/reclaim/oom.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/reclaim/release.h"
#include "interpose/state/backend.h"
#include "interpose/state/closing.h"
#include "interpose/state/forks.h"
#include "interpose/state/unpooled.h"
#include "pool/policy.h"

struct free_call {
    const char *name; /* the runtime's, which most users will know it by */
    enum memory_kind kind;
    uint64_t address;
    CUresult (*async)(CUdeviceptr, CUstream); /* set for a stream-ordered free */
    CUstream stream;                          /* never NULL in the per-thread ABI */
    uint64_t shape; /* for an array: one of the type that the call takes */
    const struct site *site;

    /* serve() finds these. */
    context_id context; /* the thread's */
    struct stack *stack;
    bool has_waited;
    bool may_trim;
};

WITHOUT_LOCK static CUresult forward(const struct free_call *call, uint64_t address)
{
    struct extent extent = {
        .address = address, .origin = kinds[call->kind].origin, .shape = call->shape};
    return call->async ? RETRY_ON_OOM(call->async(address, call->stream)) : source_free(&extent);
}

/* The live stream-ordered block that a free of another kind names, or NULL. */
NEEDS_LOCK RARE static const struct block *refused_for_its_kind(const struct free_call *call)
{
    return call->kind != MEMORY_DEVICE ? live_counted_at(call->address) : NULL;
}

/* For an address that is in no pool. Its record, if it has one, goes after the driver's free. */
WITHOUT_LOCK static CUresult free_foreign(const struct free_call *call)
{
    uint64_t last_serial = state_last_serial();
    CUresult result = forward(call, call->address);
    if (result == CUDA_ERROR_DEINITIALIZED) {
        free_after_shutdown(call->address);
        return result;
    }
    state_lock();
    struct account *account =
        result == CUDA_SUCCESS ? unpooled_release_as(FREED, call->stack, call->address, last_serial)
                               : NULL;
    if (account)
        ordered_note_free(account);
    if (result == CUDA_ERROR_INVALID_VALUE)
        misuse_of_free(call->name, call->address, refused_for_its_kind(call), call->site);
    state_unlock();
    return result;
}

MAY_DROP_LOCK RARE static CUresult unlock_and_free_foreign(const struct free_call *call)
{
    state_unlock();
    CUresult result = free_foreign(call);
    state_lock();
    return result;
}

static bool is_misuse(const struct free_call *call, const struct block *block)
{
    return block->state != BLOCK_LIVE || block->address != call->address ||
           heap_kind(block_heap(block))->freed_as != call->kind;
}

/*
 * The driver would accept some of these pointers, so it is asked about one that it will not. It
 * reads through an array's handle, and takes that of a destroyed array to have lost its context.
 */
MAY_DROP_LOCK RARE static CUresult refuse(const struct free_call *call, const struct block *block)
{
    misuse_of_free(call->name, call->address, block, call->site);
    if (kinds[call->kind].has_shapes)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    state_unlock();
    CUresult result = forward(call, UNKNOWN_ADDRESS);
    state_lock();
    return result;
}

/* Whether no setting would let the cache have the block. */
NEEDS_LOCK static bool must_bypass(const struct free_call *call, const struct block *block)
{
    return call->async || state_bypasses_pool() || forks_have_shared(block) ||
           managed_is_shared(block);
}

/* Puts back the record of a block that the driver has not taken. */
MAY_DROP_LOCK static void restore(struct segment *segment, context_id id,
                                  const struct block_info *info)
{
    if (!closing_await_context(id) || !pool_reattach(segment)) {
        stack_release(info->allocated);
        pool_discard(segment);
    }
    process_entry_update(state_account(info->memory));
}

/* The record goes first: the driver may hand the address out again before the free returns. */
MAY_DROP_LOCK RARE static CUresult free_to_driver(const struct free_call *call, struct block *block)
{
    struct segment *segment = block->segment;
    struct heap *heap = heap_of(segment);
    context_id id = heap->context->id;
    bool bypass = must_bypass(call, block) || (block->tag & TAG_IDENTIFIED);
    struct event event = event_of(block, bypass ? FREED_PAST_CACHE : FREED, call->stack);
    size_t size = block->size;
    pool_detach(segment);
    state_unlock();
    CUresult result = call->async ? forward(call, event.block.address)
                                  : backend_free(event.account, extent_of(segment));
    state_lock();

    if (result != CUDA_SUCCESS) {
        restore(segment, id, &event.block);
        return result;
    }
    pool_discard(segment);
    if (!context_find(id))
        event.type = FREED_AFTER_RESET;
    if (event.type == FREED)
        policy_note_free_to_driver(heap, size);
    events_emit(&event);
    process_entry_update(event.account);
    return result;
}

/* For a block whose wait found no memory for its token. */
MAY_DROP_LOCK RARE static CUresult wait_retrying_on_oom(struct free_call *call, uint64_t serial)
{
    CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
    state_unlock();
    struct oom oom = {.kind = MEMORY_DEVICE, .device = CU_DEVICE_INVALID};
    while (oom_reclaim(&oom, result)) {
        state_lock();
        closing_await_range(call->address, 1);
        const struct block *block = live_find_again(call->address, serial);
        result = block ? cache_wait_for_free(block, NO_CONTEXT, &call->may_trim) : CUDA_SUCCESS;
        state_unlock();
    }
    state_lock();
    return result;
}

/* Makes the free's one wait. `*block` is NULL afterwards if it has gone with its context. */
MAY_DROP_LOCK static CUresult wait_for_block(struct free_call *call, struct block **block)
{
    uint64_t serial = (*block)->serial;
    uint64_t removals = state.index.removals;
    (*block)->state = BLOCK_FREEING;
    CUresult result = cache_wait_for_free(*block, call->context, &call->may_trim);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        result = wait_retrying_on_oom(call, serial);
    if (state.index.removals != removals)
        *block = live_find_again(call->address, serial);
    if (*block)
        (*block)->state = BLOCK_LIVE;
    call->has_waited = result == CUDA_SUCCESS;
    return result;
}

/* A free must wait if that is the cache's only chance to shrink on a busy GPU. */
NEEDS_LOCK static bool may_defer(const struct block *block)
{
    const struct heap *heap = block_heap(block);
    return heap->modes.defers && !forks_have_shared(block) && defer_is_possible(heap) &&
           !(cache_is_full_for(block) && cache_choose_for_wait(heap));
}

MAY_DROP_LOCK static CUresult free_to_pool(struct free_call *call, struct block *block)
{
    const struct account *account = block_heap(block)->account;
    bool defers = may_defer(block);
    uint64_t activity = events_activity();
    CUresult result = defers || call->has_waited ? CUDA_SUCCESS : wait_for_block(call, &block);
    bool overlaps = events_activity() != activity;
    if (block && result == CUDA_SUCCESS)
        recycle(block, call->stack, defers ? FREED_DEFERRED : FREED, defers || call->may_trim);
    /* Frees that overlap can each have found a place for their block. */
    reclaimer_watch_or_wake(account, overlaps && budget_exceeded(&account->budget));
    return result;
}

/* What stops this thread from freeing anything: a callback, a fault, a destroyed context. */
static CUresult thread_error(context_id *current)
{
    CUresult result = driver.cuCtxGetId(NULL, current);
    if (result != CUDA_SUCCESS)
        *current = NO_CONTEXT;
    return result == CUDA_ERROR_INVALID_CONTEXT ? CUDA_SUCCESS : result; /* a free needs none */
}

/* After the free's wait, if it has one, to see the writes of queued work too. */
MAY_DROP_LOCK RARE static struct block *check_guard(struct free_call *call)
{
    /* All guards are checked as exit begins. */
    struct block *block = state.exiting ? NULL : live_pooled_at(call->address);
    if (block && !call->async && !state_bypasses_pool())
        wait_for_block(call, &block);
    if (!state.exiting)
        guard_check(block, call->stack);
    return closing_await_block(call->address);
}

/* The block is marked meanwhile, so that a second free cannot give it another owner. */
MAY_DROP_LOCK static struct block *reset_pages(const struct free_call *call, struct block *block)
{
    uint64_t serial = block->serial;
    size_t size = block->size;
    block->state = BLOCK_FREEING;
    state_unlock();
    page_state_reset(call->address, size);
    state_lock();
    block = live_find_again(call->address, serial);
    if (block)
        block->state = BLOCK_LIVE;
    return closing_await_block(call->address);
}

static bool may_have_page_state(const struct free_call *call, const struct block *block)
{
    return !heap_kind(block_heap(block))->is_on_gpu && !is_misuse(call, block) &&
           !block->segment->single_use && page_state_could_be_set(block->address, block->size);
}

/* The driver would accept a second free of a block that the cache is about to return to it. */
MAY_DROP_LOCK RARE static struct block *await_release(uint64_t address)
{
    struct block *block = NULL;
    while (!block && !live_unpooled_at(address) && release_await(address))
        block = closing_await_block(address);
    return block;
}

MAY_DROP_LOCK static CUresult dispose(struct free_call *call, CUresult error)
{
    struct block *block = closing_await_block(call->address);
    /* A callback must not wait, and the driver refuses its free anyway. */
    if (!block && error == CUDA_SUCCESS)
        block = await_release(call->address);
    if (block && may_have_page_state(call, block))
        block = reset_pages(call, block);
    if (block && (block->tag & TAG_GUARDED) && error == CUDA_SUCCESS)
        block = check_guard(call);
    if (!block)
        return unlock_and_free_foreign(call);
    if (is_misuse(call, block))
        return refuse(call, block);
    view_forget(block);

    if (policy_frees_to_driver(block, error != CUDA_SUCCESS || must_bypass(call, block)))
        return free_to_driver(call, block);
    if (error != CUDA_SUCCESS)
        return error;
    return call->async ? stream_free(block, call->stream, call->stack) : free_to_pool(call, block);
}

/* With no records to say whether the driver may have the block, it is left as it is. */
RARE static CUresult free_in_interruption(const struct free_call *call)
{
    bool is_barrier = !call->async && call->context != NO_CONTEXT;
    return is_barrier ? driver.cuCtxSynchronize() : CUDA_SUCCESS;
}

WITHOUT_LOCK FLAT __attribute__((noinline)) static CUresult serve(struct free_call *call)
{
    /* Programs free a null pointer to create their context, some of them in every function. */
    if (!call->address)
        return forward(call, 0);
    CUresult error = thread_error(&call->context);
    if (error == CUDA_ERROR_DEINITIALIZED) {
        free_after_shutdown(call->address);
        return error;
    }
    if (state_is_interrupted())
        return error ?: free_in_interruption(call);
    call->stack = error == CUDA_SUCCESS ? stack_capture(call->site, settings.stacks) : NULL;
    state_lock();
    CUresult result = dispose(call, error);
    state_unlock();
    stack_release(call->stack);
    exiting_pause();
    return result;
}

CUresult free_block(enum memory_kind kind, uint64_t address, const struct site *site)
{
    return serve(&(struct free_call){
        .name = kinds[kind].free_call, .kind = kind, .address = address, .site = site});
}

CUresult free_array(const void *handle, uint64_t shape, const struct site *site)
{
    const char *name = shape ? "cudaFreeMipmappedArray" : kinds[MEMORY_ARRAY].free_call;
    return serve(&(struct free_call){.name = name,
                                     .kind = MEMORY_ARRAY,
                                     .address = (uintptr_t)handle,
                                     .shape = shape,
                                     .site = site});
}

FLAT CUresult free_in_stream(uint64_t address, CUstream stream, __typeof__(cuMemFreeAsync) *async,
                             const struct site *site)
{
    struct free_call call = {.name = "cudaFreeAsync",
                             .kind = MEMORY_DEVICE,
                             .address = address,
                             .async = async,
                             .stream = stream,
                             .site = site};
    /* The driver's stream-ordered pools lie far from its other memory, so this saves a lock. */
    if (!address || state_may_have_pooled(address) || state_is_interrupted())
        return serve(&call);
    call.stack = stack_capture(site, settings.stacks);
    CUresult result = free_foreign(&call);
    stack_release(call.stack);
    exiting_pause();
    return result;
}
