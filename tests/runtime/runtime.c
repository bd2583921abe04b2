/* Keeps the habits of the real runtime that the reports depend on, each marked below. */
#include "tests/runtime/runtime.h"

#include "tests/support/gpu.h"

#include <stdlib.h>

/* The static runtime's inner functions have such names, and stand between caller and driver. */
#define INNER(name) __asm__("libcudart_static_" #name) __attribute__((noinline))

static bool has_context, is_unloaded;

static void unload(void)
{
    if (has_context)
        cu.DevicePrimaryCtxRelease(0);
    is_unloaded = true;
}

/* Before the program's constructors, so that it unloads after the program's destructors. */
__attribute__((constructor(200))) static void load(void)
{
    OK(atexit(unload));
}

/* Every call starts by asking for the context, and gives up if the driver has shut down. */
static int enter(void) INNER(enter);
static int enter(void)
{
    if (is_unloaded)
        return cudaErrorCudartUnloading;
    CHECK(cu.Init || gpu_load());
    CUcontext context = NULL;
    CUresult result = cu.CtxGetCurrent(&context);
    if (result == CUDA_SUCCESS && !has_context)
        has_context = gpu_use(0);
    return (int)result;
}

static int take(enum kind kind, void **block, size_t size) INNER(take);
static int take(enum kind kind, void **block, size_t size)
{
    CUdeviceptr address = 0;
    int error = enter() ?: (int)try_allocate(kind, &address, size);
    *block = host_pointer(address);
    return error;
}

static int give(enum kind kind, void *block) INNER(give);
static int give(enum kind kind, void *block)
{
    return enter() ?: (int)try_free(kind, (uintptr_t)block);
}

int cudaMalloc(void **block, size_t size)
{
    return take(ON_DEVICE, block, size);
}

int cudaMallocHost(void **block, size_t size)
{
    return take(ON_HOST, block, size);
}

int cudaMallocManaged(void **block, size_t size, unsigned flags)
{
    return enter() ?: (int)cu.MemAllocManaged((CUdeviceptr *)block, size, flags);
}

int cudaMallocAsync(void **block, size_t size, void *stream)
{
    return enter() ?: (int)cu.MemAllocAsync((CUdeviceptr *)block, size, stream);
}

int cudaHostRegister(void *block, size_t size, unsigned flags)
{
    return enter() ?: (int)cu.MemHostRegister(block, size, flags);
}

int cudaHostUnregister(void *block)
{
    return enter() ?: (int)cu.MemHostUnregister(block);
}

int cudaFreeAsync(void *block, void *stream)
{
    return enter() ?: (int)cu.MemFreeAsync((uintptr_t)block, stream);
}

int cudaFree(void *block)
{
    return give(ON_DEVICE, block);
}

int cudaFreeHost(void *block)
{
    return give(ON_HOST, block);
}

int cudaMemset(void *address, int value, size_t size)
{
    return enter() ?: (int)cu.MemsetD8Async((uintptr_t)address, (unsigned char)value, size, NULL);
}

int cudaMemcpy(void *to, const void *from, size_t size, int direction)
{
    (void)direction;
    return enter()
               ?: (int)(cu.MemcpyAsync((uintptr_t)to, (uintptr_t)from, size, NULL)
                            ?: cu.StreamSynchronize(NULL));
}

int cudaDeviceReset(void)
{
    int error = enter() ?: (int)cu.DevicePrimaryCtxReset(0);
    has_context = false;
    return error;
}
