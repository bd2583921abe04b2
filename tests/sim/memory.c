/* Allocating and freeing, in their plain forms. */
#include "tests/sim/sim.h"

#include <stdlib.h>

CUresult sim_allocate_for_program(enum allocation_type type, size_t size, CUdeviceptr *address)
{
    CUresult result = type == STREAM_ORDERED ? CUDA_SUCCESS : sim_check_unsafe_call();
    if (result != CUDA_SUCCESS)
        return result;
    if (!address || size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    const struct allocation *allocation = sim_allocate(type, size, sim_current());
    *address = allocation ? allocation->address : 0;
    return allocation ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static struct allocation *find_to_free(uint64_t address, bool pinned)
{
    struct allocation *allocation = sim_find(address);
    return allocation && allocation->address == address && (allocation->type == PINNED) == pinned
               ? allocation
               : NULL;
}

CUresult sim_wait_for_free(CUcontext owner)
{
    sim_await_all_copiers(owner);
    owner->frees_in_progress++;
    CUresult result = sim_drain_context(owner);
    owner->frees_in_progress--;
    sim_wake();
    return result;
}

static CUresult free_after_wait(uint64_t address, bool pinned)
{
    CUresult result = address ? sim_check_unsafe_call() : CUDA_SUCCESS;
    if (!address || result != CUDA_SUCCESS)
        return result;
    struct allocation *allocation = find_to_free(address, pinned);
    if (!allocation)
        return CUDA_ERROR_INVALID_VALUE;

    unsigned long long buffer_id = allocation->buffer_id;
    result = sim_wait_for_free(allocation->context);
    allocation = find_to_free(address, pinned);
    if (result == CUDA_SUCCESS && allocation && allocation->buffer_id == buffer_id)
        sim_release(allocation);
    return result;
}

static bool free_outside_arena(uint64_t address)
{
    return sim_free_graph_memory(address) || sim_free_pool_import(address);
}

EXPORT CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    ENTER(NEEDS_CONTEXT);
    return sim_allocate_for_program(DEVICE, size, address);
}

EXPORT CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                                   unsigned element_size)
{
    ENTER(NEEDS_CONTEXT);
    if (!pitch || (element_size != 4 && element_size != 8 && element_size != 16))
        return CUDA_ERROR_INVALID_VALUE;
    *pitch = (width + 511) / 512 * 512;
    return sim_allocate_for_program(DEVICE, *pitch * height, address);
}

EXPORT CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    if (!pointer || flags > 7)
        return CUDA_ERROR_INVALID_VALUE;
    CUdeviceptr address = 0;
    CUresult result = size ? sim_allocate_for_program(PINNED, size, &address) : CUDA_SUCCESS;
    if (address)
        sim_find(address)->flags = flags;
    *pointer = host_pointer(address);
    return result;
}

EXPORT CUresult cuMemAllocHost_v2(void **pointer, size_t size)
{
    return cuMemHostAlloc(pointer, size, 0);
}

EXPORT CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER(NEEDS_HEALTHY_CONTEXT_IF_ANY);
    return free_outside_arena(address) ? CUDA_SUCCESS : free_after_wait(address, false);
}

EXPORT CUresult cuMemFreeHost(void *pointer)
{
    ENTER(NEEDS_HEALTHY_CONTEXT_IF_ANY);
    const struct allocation *allocation = sim_find((uintptr_t)pointer);
    if (allocation && allocation->registered)
        return CUDA_ERROR_INVALID_VALUE;
    return free_after_wait((uintptr_t)pointer, true);
}

EXPORT CUresult cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *known = sim_find((uintptr_t)pointer);
    if (known)
        return known->registered ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                 : CUDA_ERROR_INVALID_VALUE;
    CUresult result = sim_check_unsafe_call();
    struct allocation *allocation =
        result ? NULL : sim_register((uintptr_t)pointer, size, sim_current());
    if (allocation)
        allocation->flags = flags;
    return result ?: allocation ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

EXPORT CUresult cuMemHostUnregister(void *pointer)
{
    ENTER(NEEDS_HEALTHY_CONTEXT_IF_ANY);
    const struct allocation *allocation = sim_find((uintptr_t)pointer);
    if (!allocation)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return allocation->registered ? free_after_wait((uintptr_t)pointer, true)
                                  : CUDA_ERROR_INVALID_VALUE;
}

static void run_free(const struct job *job)
{
    sim_lock();
    struct allocation *allocation = find_to_free(job->arguments[0], false);
    if (allocation)
        sim_release(allocation);
    sim_unlock();
}

EXPORT CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (getenv("SIM_NO_MEMORY_POOLS"))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!address)
        return CUDA_SUCCESS;
    if (sim_stream(stream)->capture)
        return sim_capture_free(stream, address);
    if (free_outside_arena(address))
        return CUDA_SUCCESS;
    const struct allocation *allocation = find_to_free(address, false);
    if (!allocation)
        return CUDA_ERROR_INVALID_VALUE;
    if (allocation->type == MANAGED)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (allocation->pool)
        sim_pool_note_free(allocation->pool, sim_stream(stream));
    return sim_submit(stream, (struct job){.run = run_free, .arguments = {address}});
}

EXPORT CUresult cuMemFreeAsync_ptsz(CUdeviceptr address, CUstream stream)
{
    return cuMemFreeAsync(address, stream ? stream : CU_STREAM_PER_THREAD);
}

EXPORT CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    ENTER(NEEDS_CONTEXT);
    if (available)
        *available = sim_available(sim_current()->device);
    if (total)
        *total = SIM_DEVICE_MEMORY;
    return CUDA_SUCCESS;
}
