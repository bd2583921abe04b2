#include "interpose/allocator/imports.h"

#include "interpose/allocator/track_unpooled.h"
#include "interpose/checks/misuse.h"

static struct memory current_memory(void)
{
    CUdevice device = 0;
    return memory_of(MEMORY_IMPORTED, driver.cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : 0);
}

static size_t size_at(CUdeviceptr address)
{
    size_t size = 0;
    driver.cuMemGetAddressRange_v2(NULL, &size, address);
    return size;
}

/* A handle that is opened again gives the same address, and must be closed as often. */
CUresult imports_note_mapping(CUresult result, const CUdeviceptr *address, const struct site *site)
{
    if (result == CUDA_SUCCESS)
        track_allocation((struct tracked){.name = *address,
                                          .size = size_at(*address),
                                          .memory = current_memory(),
                                          .counts_references = true},
                         site);
    return result;
}

/* A block that is imported again gives the same address, and is freed only once. */
CUresult imports_note_pool_block(CUresult result, const CUdeviceptr *address,
                                 const struct site *site)
{
    if (result == CUDA_SUCCESS)
        track_allocation((struct tracked){.name = *address,
                                          .size = size_at(*address),
                                          .memory = current_memory(),
                                          .outlives_context = true},
                         site);
    return result;
}

/* The driver does not tell a handle's size, which shows when the program maps it. */
CUresult imports_note_handle(CUresult result, const CUmemGenericAllocationHandle *handle,
                             const struct site *site)
{
    if (result == CUDA_SUCCESS)
        track_allocation(
            (struct tracked){.name = *handle, .memory = current_memory(), .outlives_context = true},
            site);
    return result;
}

CUresult imports_close_mapping(CUdeviceptr address, const struct site *site)
{
    uint64_t last_serial = state_last_serial();
    CUresult result = track_free(address, last_serial, driver.cuIpcCloseMemHandle(address));
    return misuse_if_refused(result, "cudaIpcCloseMemHandle", address, site);
}
