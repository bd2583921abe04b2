#include "interpose/allocator/virtual.h"

#include "interpose/allocator/track_unpooled.h"
#include "interpose/checks/post_mortem.h"
#include "interpose/reclaim/oom.h"
#include "interpose/state/unpooled.h"
#include "report/record/profile.h"

/* CU_DEVICE_INVALID for the host. */
static CUdevice gpu_at(CUmemLocation location)
{
    /* Not in cuda.h 13.0. The ID's low byte is the device, and the next is a part of its memory. */
    enum { LOCALITY_DOMAIN = 6 };
    if ((int)location.type == LOCALITY_DOMAIN)
        return location.id & 0xff;
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_INVALID;
}

CUresult virtual_create(CUmemGenericAllocationHandle *out, size_t size,
                        const CUmemAllocationProp *properties, unsigned long long flags,
                        const struct site *site)
{
    CUdevice device = properties ? gpu_at(properties->location) : CU_DEVICE_INVALID;
    bool is_on_gpu = device != CU_DEVICE_INVALID;
    uint64_t start = profile_clock();
    CUresult result = RETRY_ON_OOM_FOR(MEMORY_DEVICE, device, size,
                                       driver.cuMemCreate(out, size, properties, flags));
    struct memory memory = memory_of(is_on_gpu ? MEMORY_VIRTUAL : MEMORY_PINNED, device);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        post_mortem_note_refusal(memory, size, site);
    if (result != CUDA_SUCCESS)
        return result;
    track_allocation((struct tracked){.name = *out,
                                      .size = size,
                                      .memory = memory,
                                      .nanoseconds = profile_clock() - start,
                                      .outlives_context = true},
                     site);
    return result;
}

CUresult virtual_retain(CUmemGenericAllocationHandle *out, void *address)
{
    CUresult result = driver.cuMemRetainAllocationHandle(out, address);
    if (result == CUDA_SUCCESS && state_lock_or_give_up()) {
        unpooled_retain(*out);
        state_unlock();
    }
    return result;
}

CUresult virtual_release(CUmemGenericAllocationHandle handle)
{
    uint64_t last_serial = state_last_serial();
    return track_free(handle, last_serial, driver.cuMemRelease(handle));
}

CUresult virtual_map(CUdeviceptr address, size_t size, size_t offset,
                     CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    CUresult result = RETRY_ON_OOM(driver.cuMemMap(address, size, offset, handle, flags));
    if (result == CUDA_SUCCESS && state_lock_if_safe()) {
        unpooled_map(handle, address, size);
        state_unlock();
    }
    return result;
}

CUresult virtual_unmap(CUdeviceptr address, size_t size)
{
    uint64_t last_serial = state_last_serial();
    CUresult result = driver.cuMemUnmap(address, size);
    if (track_counts_as_freed(result) && state_lock_or_give_up()) {
        unpooled_unmap(address, size, last_serial);
        state_unlock();
    }
    return result;
}
