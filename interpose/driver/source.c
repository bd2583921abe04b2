#include "interpose/driver/source.h"

#include "interpose/driver/huge.h"
#include "interpose/driver/shape.h"

static CUresult device_allocate(struct extent *extent)
{
    CUdeviceptr pointer = extent->address;
    CUresult result = driver.cuMemAlloc_v2(&pointer, extent->size);
    extent->address = pointer;
    return result;
}

static CUresult device_free(const struct extent *extent)
{
    return driver.cuMemFree_v2(extent->address);
}

static CUresult pinned_allocate(struct extent *extent)
{
    void *pointer = host_pointer(extent->address);
    CUresult result = driver.cuMemHostAlloc(&pointer, extent->size, extent->flags);
    extent->address = (uintptr_t)pointer;
    return result;
}

static CUresult pinned_free(const struct extent *extent)
{
    return driver.cuMemFreeHost(host_pointer(extent->address));
}

static CUresult managed_allocate(struct extent *extent)
{
    CUdeviceptr pointer = extent->address;
    CUresult result = driver.cuMemAllocManaged(&pointer, extent->size, extent->flags);
    extent->address = pointer;
    return result;
}

static CUresult array_allocate(struct extent *extent)
{
    return shape_create(extent->shape, &extent->address);
}

static CUresult array_free(const struct extent *extent)
{
    return shape_destroy(extent->shape, extent->address);
}

const struct source sources[] = {
    [ORIGIN_DEVICE] = {.allocate = device_allocate, .free = device_free},
    [ORIGIN_PINNED] = {.allocate = pinned_allocate,
                       .free = pinned_free,
                       .is_shared_by_a_fork = true},
    [ORIGIN_HUGE_PAGES] = {.allocate = huge_allocate,
                           .free = huge_free,
                           .unmap = huge_unmap,
                           .is_shared_by_a_fork = true},
    [ORIGIN_MANAGED] = {.allocate = managed_allocate, .free = device_free},
    [ORIGIN_ARRAY] = {.allocate = array_allocate, .free = array_free},
};
