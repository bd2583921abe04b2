/* Questions about a pointer. */
#include "tests/sim/sim.h"

static void get_known(const struct allocation *allocation, CUpointer_attribute attribute,
                      void *data, uint64_t address)
{
    bool pinned = allocation->type == PINNED;
    if (attribute == CU_POINTER_ATTRIBUTE_CONTEXT)
        *(CUcontext *)data = allocation->context;
    else if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        *(unsigned *)data = pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    else if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        *(uint64_t *)data = address;
    else if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER)
        *(uint64_t *)data = pinned ? address : 0;
    else if (attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        *(unsigned *)data = allocation->sync_memops;
    else if (attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED)
        *(unsigned *)data = allocation->type == MANAGED;
    else if (attribute == CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE)
        *(CUmemoryPool *)data = allocation->pool;
    else if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID)
        *(uint64_t *)data = allocation->buffer_id;
    else if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
        *(int *)data = allocation->context->device;
    else if (attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        *(uint64_t *)data = allocation->address;
    else if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        *(uint64_t *)data = allocation->size;
    else if (attribute == CU_POINTER_ATTRIBUTE_ACCESS_FLAGS)
        *(unsigned *)data = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
}

static void get_unknown(CUpointer_attribute attribute, void *data, uint64_t address)
{
    if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ||
        attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED ||
        attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ||
        attribute == CU_POINTER_ATTRIBUTE_ACCESS_FLAGS)
        *(unsigned *)data = 0;
    else if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER)
        *(uint64_t *)data = address;
    else if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER ||
             attribute == CU_POINTER_ATTRIBUTE_CONTEXT ||
             attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
             attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        *(uint64_t *)data = 0;
}

EXPORT CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute,
                                      CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    const struct allocation *allocation = sim_find(address);
    if (!allocation || !data)
        return CUDA_ERROR_INVALID_VALUE;
    get_known(allocation, attribute, data, address);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data,
                                       CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    const struct allocation *allocation = sim_find(address);
    for (unsigned i = 0; i < count; i++) {
        if (!attributes || !data || !data[i])
            return CUDA_ERROR_INVALID_VALUE;
        if (allocation)
            get_known(allocation, attributes[i], data[i], address);
        else
            get_unknown(attributes[i], data[i], address);
    }
    return CUDA_SUCCESS;
}

EXPORT CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute,
                                      CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    struct allocation *allocation = sim_find(address);
    if (!allocation || !value || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return CUDA_ERROR_INVALID_VALUE;
    allocation->sync_memops = *(const unsigned *)value;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = sim_find(address);
    if (!allocation && !sim_size_of_import(address))
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = allocation ? allocation->address : address;
    if (size)
        *size = allocation ? allocation->size : sim_size_of_import(address);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = sim_find((uintptr_t)pointer);
    if (!flags || !allocation || allocation->type != PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    *flags = allocation->flags | CU_MEMHOSTALLOC_DEVICEMAP;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = sim_find((uintptr_t)pointer);
    if (!address || flags || !allocation || allocation->type != PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}
