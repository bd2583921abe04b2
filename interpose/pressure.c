/* The calls that would notice the cache taking up memory, and that a plain retry cannot serve. */
#include "interpose/cache.h"
#include "interpose/state.h"

static size_t cached_on_current_device(void)
{
    CUdevice device = 0;
    if (driver.cuCtxGetDevice(&device) != CUDA_SUCCESS || device >= DEVICE_LIMIT)
        return 0;
    state_enter();
    size_t cached = budget_cached(&state.devices[device].budget);
    state_unlock();
    return cached;
}

EXPORT CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    driver_bind();
    size_t own_total = 0;
    total = total ? total : &own_total;
    CUresult result = driver.cuMemGetInfo_v2(available, total);
    if (result == CUDA_SUCCESS && available) {
        *available += cached_on_current_device();
        /* Another thread can cache more between the two readings. */
        if (*available > *total)
            *available = *total;
    }
    return result;
}

/* Managed memory that does not fit is paged rather than refused: no error says to make room. */
static void make_room_for_managed(size_t size)
{
    size_t available = 0;
    size_t total = 0;
    state_lock();
    size_t managed = state.managed_bytes += size;
    state_unlock();
    if (cached_on_current_device() == 0 ||
        driver.cuMemGetInfo_v2(&available, &total) != CUDA_SUCCESS || managed <= available)
        return;
    cache_empty(NULL);
    state_lock();
    state.managed_bytes = 0;
    state_unlock();
}

EXPORT CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    driver_bind();
    CUresult result = CUDA_SUCCESS;
    int attempts = 0;
    do
        result = driver.cuMemAllocManaged(address, size, flags);
    while (cache_made_room(result, NULL, &attempts));
    if (result == CUDA_SUCCESS)
        make_room_for_managed(size);
    return result;
}

/* The handle is passed by value, which retry.c cannot forward. */
static CUresult open_handle(__typeof__(cuIpcOpenMemHandle) *const *call, CUdeviceptr *address,
                            CUipcMemHandle handle, unsigned flags)
{
    driver_bind();
    CUresult result = CUDA_SUCCESS;
    int attempts = 0;
    do
        result = (*call)(address, handle, flags);
    while (cache_made_room(result, NULL, &attempts));
    return result;
}

EXPORT CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    return open_handle(&driver.cuIpcOpenMemHandle, address, handle, flags);
}

EXPORT CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    return open_handle(&driver.cuIpcOpenMemHandle_v2, address, handle, flags);
}
