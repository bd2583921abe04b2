/* A library preloaded after gpupool that, like UCX, calls hooked functions from its own hooks. */
#include "tests/support/functions.h"

#include <dlfcn.h>
#include <pthread.h>

pthread_mutex_t beneath_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void look_around(CUdeviceptr address)
{
    size_t size = 0;
    cuMemGetAddressRange_v2(NULL, &size, address);
    cuMemGetInfo_v2(&size, NULL);
}

#define FORWARD(name, address, ...)                      \
    __typeof__(name) *next = dlsym(RTLD_NEXT, __func__); \
    look_around(address);                                \
    CUresult result = next(__VA_ARGS__);                 \
    look_around(address);                                \
    return result

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    pthread_mutex_lock(&beneath_lock);
    pthread_mutex_unlock(&beneath_lock);
    FORWARD(cuMemAlloc_v2, 0, address, size);
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    FORWARD(cuMemFree_v2, address, address);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    FORWARD(cuMemFreeAsync, address, address, stream);
}

CUresult cuMemFreeHost(void *pointer)
{
    FORWARD(cuMemFreeHost, (uintptr_t)pointer, pointer);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    FORWARD(cuDevicePrimaryCtxReset_v2, 0, device);
}
