#include "interpose/stream_free.h"

#include "interpose/cache.h"
#include "interpose/state.h"

#include <stdlib.h>

/* The stream may get there before the call returns, so whichever is second caches the block. */
struct handover {
    uint64_t address, serial;
    unsigned awaited;
};

static void arrive(struct handover *handover)
{
    if (--handover->awaited > 0)
        return;
    struct block *block = state_find_again(handover->address, handover->serial);
    if (block)
        pool_give(block);
    free(handover);
}

/* Not state_enter(): a teardown may be waiting for this callback. */
static void stream_arrives(void *handover)
{
    state_lock();
    arrive(handover);
    state_unlock();
}

/* A graph may free only memory of its own, so the driver is asked about some that is not. */
static CUresult enqueue(struct handover *handover, CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (driver.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
        status != CU_STREAM_CAPTURE_STATUS_NONE)
        return driver.cuMemFreeAsync(UNKNOWN_ADDRESS, stream) ?: CUDA_ERROR_INVALID_VALUE;
    return handover ? WITH_ROOM(NULL, driver.cuLaunchHostFunc(stream, stream_arrives, handover))
                    : CUDA_ERROR_OUT_OF_MEMORY;
}

RARE CUresult stream_free(struct block *block, CUstream stream, struct stack *stack)
{
    struct block_facts facts = ledger_facts_of(block, stack);
    block->state = BLOCK_FREEING;
    state_unlock();
    struct handover *handover = malloc(sizeof *handover);
    if (handover)
        *handover = (struct handover){facts.address, facts.serial, .awaited = 2};
    CUresult result = enqueue(handover, stream);

    state_enter();
    block = state_find_again(facts.address, facts.serial);
    if (block && result == CUDA_SUCCESS) {
        ledger_note_free(heap_of(block->segment)->account, &facts, FREED_PAST_CACHE);
        pool_withhold(block);
    } else if (block) {
        block->state = BLOCK_LIVE;
    }
    if (result == CUDA_SUCCESS)
        arrive(handover);
    else
        free(handover);
    state_unlock();
    return result;
}
