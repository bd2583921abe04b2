/* Managed memory, and the marks that advice and prefetching leave on a whole allocation. */
#include "tests/sim/sim.h"

static struct allocation *find_managed(CUdeviceptr address)
{
    struct allocation *allocation = sim_find(address);
    return allocation && allocation->type == MANAGED ? allocation : NULL;
}

EXPORT CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    return flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST
               ? sim_allocate_for_program(MANAGED, size, address)
               : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice,
                               CUmemLocation place)
{
    ENTER(NEEDS_CONTEXT);
    (void)place;
    struct allocation *allocation = size ? find_managed(address) : NULL;
    if (allocation)
        allocation->is_read_mostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY;
    return allocation ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device)
{
    return cuMemAdvise_v2(address, size, advice,
                          (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device});
}

EXPORT CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device,
                                   CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    struct allocation *allocation =
        size && device == 0 && sim_stream(stream) ? find_managed(address) : NULL;
    if (allocation)
        allocation->was_prefetched = true;
    return allocation ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation place,
                                      unsigned flags, CUstream stream)
{
    return flags ? CUDA_ERROR_INVALID_VALUE : cuMemPrefetchAsync(address, size, place.id, stream);
}

// NOLINTBEGIN(readability-non-const-parameter): the types are the driver's
EXPORT CUresult cuMemPrefetchBatchAsync(CUdeviceptr *addresses, size_t *sizes, size_t count,
                                        CUmemLocation *places, size_t *firsts, size_t place_count,
                                        unsigned long long flags, CUstream stream)
{
    CUresult result =
        place_count != 1 || *firsts || flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    for (size_t i = 0; i < count && result == CUDA_SUCCESS; i++)
        result = cuMemPrefetchAsync(addresses[i], sizes[i], places->id, stream);
    return result;
}

// NOLINTEND(readability-non-const-parameter)

EXPORT CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t size,
                                       unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation =
        sim_stream(stream) && flags ? find_managed(address) : NULL;
    return allocation && (!size || size == allocation->size) ? CUDA_SUCCESS
                                                             : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuMemRangeGetAttribute(void *data, size_t data_size,
                                       CUmem_range_attribute attribute, CUdeviceptr address,
                                       size_t size)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = size ? find_managed(address) : NULL;
    if (!allocation || data_size != sizeof(int))
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY)
        *(int *)data = allocation->is_read_mostly;
    else
        *(int *)data = allocation->was_prefetched ? 0 : CU_DEVICE_INVALID;
    return CUDA_SUCCESS;
}
