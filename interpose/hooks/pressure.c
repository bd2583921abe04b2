/* The calls that would notice the cache taking up memory, and that a plain retry cannot serve. */
#include "interpose/allocator/cache.h"

EXPORT CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    driver_bind();
    size_t own_total = 0;
    total = total ? total : &own_total;
    CUresult result = driver.cuMemGetInfo_v2(available, total);
    if (result == CUDA_SUCCESS && available) {
        *available += cache_size(cache_current_account());
        /* Another thread can cache more between the two readings. */
        if (*available > *total)
            *available = *total;
    }
    return result;
}

/* The handle is passed by value, which retry.c cannot forward. */
static CUresult open_handle(__typeof__(cuIpcOpenMemHandle) *const *call, CUdeviceptr *address,
                            CUipcMemHandle handle, unsigned flags)
{
    driver_bind();
    return WITH_ROOM((*call)(address, handle, flags));
}

EXPORT CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    return open_handle(&driver.cuIpcOpenMemHandle, address, handle, flags);
}

EXPORT CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    return open_handle(&driver.cuIpcOpenMemHandle_v2, address, handle, flags);
}
