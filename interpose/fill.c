#include "interpose/fill.h"

#include "interpose/cache.h"
#include "interpose/capture.h"

#include <string.h>

/* A stream of its own, so that the fill does not queue behind the program's kernels. */
static CUresult fill_device(uint64_t address, size_t size)
{
    CUstream stream = NULL;
    CUresult result = driver.untyped_cuStreamCreate((uintptr_t)&stream, CU_STREAM_NON_BLOCKING);
    if (result != CUDA_SUCCESS)
        return result;
    result = driver.cuMemsetD8Async(address, 0, size, stream);
    if (result == CUDA_SUCCESS)
        result = driver.cuStreamSynchronize(stream);
    driver.cuStreamDestroy_v2(stream);
    return result;
}

CUresult fill_with_zeros(enum memory_kind kind, uint64_t address, size_t size)
{
    if (kind == MEMORY_PINNED) {
        memset(host_pointer(address), 0, size);
        /* Stores to write-combined memory are not ordered by anything weaker. */
        __sync_synchronize();
        return CUDA_SUCCESS;
    }
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = WITH_ROOM(NULL, fill_device(address, size));
    capture_restore(mode);
    return result;
}
