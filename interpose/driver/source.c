#include "interpose/driver/source.h"

#include "interpose/driver/huge.h"

static CUresult device_allocate(uint64_t *address, size_t size, unsigned flags)
{
    (void)flags;
    CUdeviceptr pointer = *address;
    CUresult result = driver.cuMemAlloc_v2(&pointer, size);
    *address = pointer;
    return result;
}

static CUresult device_free(uint64_t address, size_t size)
{
    (void)size;
    return driver.cuMemFree_v2(address);
}

static CUresult pinned_allocate(uint64_t *address, size_t size, unsigned flags)
{
    void *pointer = host_pointer(*address);
    CUresult result = driver.cuMemHostAlloc(&pointer, size, flags);
    *address = (uintptr_t)pointer;
    return result;
}

static CUresult pinned_free(uint64_t address, size_t size)
{
    (void)size;
    return driver.cuMemFreeHost(host_pointer(address));
}

const struct source sources[] = {
    [ORIGIN_DEVICE] = {device_allocate, device_free, NULL, false},
    [ORIGIN_PINNED] = {pinned_allocate, pinned_free, NULL, .is_shared_by_a_fork = true},
    [ORIGIN_HUGE_PAGES] = {huge_allocate, huge_free, huge_unmap, false},
};
