#include "interpose/allocator/stream_free.h"

#include "interpose/allocator/recycle.h"
#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/oom.h"
#include "interpose/reclaim/reclaimer.h"

#include <stdlib.h>

/* The stream may get there before the call returns, so whichever is second caches the block. */
struct pending_free {
    uint64_t address, serial;
    atomic_uint awaited;
};

/* The heap, if the block has been cached now. */
NEEDS_LOCK static const struct heap *arrive(struct pending_free *pending)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): enqueue() fails without a record
    if (--pending->awaited > 0)
        return NULL;
    struct block *block = live_find_again(pending->address, pending->serial);
    const struct heap *heap = block ? block_heap(block) : NULL;
    if (block)
        pool_give(block);
    events_note_activity(); /* GPUPOOL_IDLE_RELEASE may have emptied the cache since the free */
    free(pending);
    return heap;
}

/*
 * A callback may not call the driver, so the trim is left to the reclaimer. Nor may it wait for
 * ever: a signal handler on top of the lock's holder may be waiting for this stream.
 */
WITHOUT_LOCK static void stream_arrives(void *data)
{
    struct pending_free *pending = data;
    if (!state_lock_or_give_up()) {
        if (--pending->awaited == 0)
            free(pending);
        return;
    }
    const struct heap *heap = arrive(pending);
    if (heap)
        reclaimer_watch_or_wake(heap->account, budget_exceeded(&heap->account->budget));
    state_unlock();
}

/* A graph may free only memory of its own, so the driver is asked about some that is not. */
WITHOUT_LOCK static CUresult enqueue(struct pending_free *pending, CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (RETRY_ON_OOM(driver.cuStreamIsCapturing(stream, &status)) != CUDA_SUCCESS ||
        status != CU_STREAM_CAPTURE_STATUS_NONE)
        return driver.cuMemFreeAsync(UNKNOWN_ADDRESS, stream) ?: CUDA_ERROR_INVALID_VALUE;
    return pending ? RETRY_ON_OOM(driver.cuLaunchHostFunc(stream, stream_arrives, pending))
                   : CUDA_ERROR_OUT_OF_MEMORY;
}

RARE CUresult stream_free(struct block *block, CUstream stream, struct stack *stack)
{
    uint64_t address = block->address;
    uint64_t serial = block->serial;
    const struct account *account = block_heap(block)->account;
    context_id id = block_heap(block)->context->id;
    block->state = BLOCK_FREEING;
    state_unlock();
    struct pending_free *pending = malloc(sizeof *pending);
    if (pending)
        *pending = (struct pending_free){.address = address, .serial = serial, .awaited = 2};
    CUresult result = enqueue(pending, stream);
    state_lock();

    block = live_find_again(address, serial);
    if (block && result == CUDA_SUCCESS)
        recycle(block, stack, FREED_IN_STREAM, false);
    else if (block)
        block->state = BLOCK_LIVE;
    if (result == CUDA_SUCCESS)
        arrive(pending);
    else
        free(pending);
    cache_shrink(RELEASE_FOR_FREE, account, id);
    reclaimer_watch(account);
    return result;
}
