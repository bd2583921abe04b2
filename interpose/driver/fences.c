#include "interpose/driver/fences.h"

#include "interpose/driver/marker.h"

/* When the ring is full, the newest fence moves up. */
static CUresult record(struct fences *fences, CUcontext owner, uint64_t ticket)
{
    unsigned count = fences->count + (fences->count < FENCE_LIMIT);
    struct fence *fence = &fences->ring[(fences->oldest + count - 1) % FENCE_LIMIT];
    CUevent event = fence->event;
    CUresult result = event ? CUDA_SUCCESS : marker_create_event(&event);
    if (result != CUDA_SUCCESS)
        return result;
    fence->event = event;
    result = driver.cuCtxRecordEvent(owner, event);
    if (result == CUDA_SUCCESS) {
        fence->ticket = fences->recorded = ticket;
        fences->count = count;
    }
    return result;
}

static CUresult take_down_passed(struct fences *fences)
{
    for (; fences->count > 0; fences->count--) {
        CUresult result = driver.cuEventQuery(fences_oldest(fences));
        if (result != CUDA_SUCCESS)
            return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
        fences->passed = fences->ring[fences->oldest].ticket;
        fences->oldest = (fences->oldest + 1) % FENCE_LIMIT;
    }
    return CUDA_SUCCESS;
}

CUresult fences_advance(struct fences *fences, CUcontext owner, uint64_t ticket)
{
    CUresult result = ticket > fences->recorded ? record(fences, owner, ticket) : CUDA_SUCCESS;
    return take_down_passed(fences) ?: result;
}
