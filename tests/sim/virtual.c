/* Virtual memory. It is charged to its device and can be mapped, but holds no data. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <utlist.h>

struct physical {
    size_t size;
    int memory, references;
};

static struct mapping {
    CUdeviceptr address;
    size_t size;
    struct physical *physical;
    struct mapping *next;
} * mappings;

static void drop_reference(struct physical *physical)
{
    if (--physical->references > 0)
        return;
    sim_refund(physical->memory, physical->size);
    free(physical);
}

static struct mapping *mapping_at(CUdeviceptr address)
{
    struct mapping *mapping = NULL;
    LL_SEARCH_SCALAR(mappings, mapping, address, address);
    return mapping;
}

EXPORT CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                            const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER(NEEDS_INIT);
    if (!handle || !properties || flags)
        return CUDA_ERROR_INVALID_VALUE;
    CUmemLocation place = properties->location;
    enum { LOCALITY_DOMAIN = 6 };
    bool is_on_gpu =
        place.type == CU_MEM_LOCATION_TYPE_DEVICE || (int)place.type == LOCALITY_DOMAIN;
    int memory = is_on_gpu ? place.id & 0xff : SIM_HOST;
    if (!sim_charge(memory, size) && !(sim_pool_release_kept(memory) && sim_charge(memory, size)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct physical *physical = malloc(sizeof *physical);
    *physical = (struct physical){.size = size, .memory = memory, .references = 1};
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS; // NOLINT(clang-analyzer-unix.Malloc)
}

EXPORT CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER(NEEDS_INIT);
    drop_reference(host_pointer(handle));
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemAddressReserve(CUdeviceptr *out, size_t size, size_t alignment,
                                    CUdeviceptr wanted, unsigned long long flags)
{
    ENTER(NEEDS_INIT);
    *out =
        (uintptr_t)mmap(host_pointer(wanted), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return alignment || flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

EXPORT CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                         CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER(NEEDS_INIT);
    if (offset || flags || mapping_at(address))
        return CUDA_ERROR_INVALID_VALUE;
    struct mapping *mapping = malloc(sizeof *mapping);
    *mapping = (struct mapping){.address = address, .size = size, .physical = host_pointer(handle)};
    mapping->physical->references++;
    LL_PREPEND(mappings, mapping);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    ENTER(NEEDS_INIT);
    for (CUdeviceptr at = address; at < address + size;) {
        struct mapping *mapping = mapping_at(at);
        if (!mapping)
            return CUDA_ERROR_INVALID_VALUE;
        at += mapping->size;
        drop_reference(mapping->physical);
        LL_DELETE(mappings, mapping);
        free(mapping);
    }
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    ENTER(NEEDS_INIT);
    const struct mapping *mapping = mapping_at((uintptr_t)address);
    if (!mapping)
        return CUDA_ERROR_INVALID_VALUE;
    mapping->physical->references++;
    *handle = (uintptr_t)mapping->physical;
    return CUDA_SUCCESS;
}
