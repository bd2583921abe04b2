#include "interpose/copies/plan.h"

#include "interpose/driver/array_size.h"
#include "interpose/driver/driver.h"

#include <sys/param.h>

/* Below any of these the driver is faster: a row, a run without gaps, and one to populate. */
enum { LEAST_WIDTH = 64, LEAST_RUN = 512, LEAST_POPULATED_RUN = 64 << 10 };

/* What the driver knows of an address. It is all zero for pageable memory. */
struct pointer {
    CUmemorytype type;
    unsigned is_managed, access;
    int device;
    CUcontext context; /* NULL for memory that no context owns */
    CUdeviceptr start;
    size_t size;
};

static bool look_up(uint64_t address, struct pointer *pointer)
{
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,  CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_CONTEXT,      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&pointer->type,    &pointer->is_managed, &pointer->access, &pointer->device,
                      &pointer->context, &pointer->start,      &pointer->size};
    *pointer = (struct pointer){0};
    return driver.cuPointerGetAttributes(sizeof names / sizeof *names, names, values, address) ==
           CUDA_SUCCESS;
}

static bool is_unknown(uint64_t address)
{
    CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    CUmemorytype type = 0;
    return driver.cuPointerGetAttributes(1, &name, &(void *){&type}, address) == CUDA_SUCCESS &&
           !type;
}

static bool is_pageable(const struct copy *copy, const struct side *side)
{
    struct range range = copy_range(copy, side);
    return (side->type == CU_MEMORYTYPE_HOST || side->type == CU_MEMORYTYPE_UNIFIED) &&
           range.size > 0 && is_unknown(range.start) && is_unknown(range.start + range.size - 1);
}

static bool is_on_current_gpu(const struct pointer *pointer)
{
    CUcontext context = NULL;
    CUdevice device = CU_DEVICE_INVALID;
    driver.cuCtxGetCurrent(&context);
    driver.cuCtxGetDevice(&device);
    return pointer->type == CU_MEMORYTYPE_DEVICE && !pointer->is_managed &&
           pointer->access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE &&
           pointer->device == device && (!pointer->context || pointer->context == context);
}

/* A range of virtual memory can have several mappings, and holes between them. */
static bool is_device_memory(struct range range)
{
    uint64_t end = range.start + range.size;
    uint64_t at = range.start;
    while (at < end) {
        struct pointer pointer;
        CUdeviceptr mapping = 0;
        size_t size = 0;
        if (!look_up(at, &pointer) || !is_on_current_gpu(&pointer) ||
            end > pointer.start + pointer.size ||
            driver.cuMemGetAddressRange_v2(&mapping, &size, at) != CUDA_SUCCESS ||
            mapping + size <= at)
            return false;
        at = mapping + size;
    }
    return range.size > 0;
}

static bool fits(size_t start, size_t length, size_t limit)
{
    return start <= limit && length <= limit - start;
}

static bool is_within_array(const struct copy *copy, const struct side *side)
{
    CUDA_ARRAY3D_DESCRIPTOR array;
    if (copy->dimensions == 1 ||
        driver.cuArray3DGetDescriptor_v2(&array, host_pointer(side->address)) != CUDA_SUCCESS ||
        array.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return false;
    size_t element = array_channel_size(array.Format) * array.NumChannels;
    struct extent_3d extent = copy->extent;
    return element > 0 && side->x % element == 0 && extent.width % element == 0 &&
           (copy->dimensions == 3 || array.Depth == 0) &&
           fits(side->x, extent.width, array.Width * element) &&
           fits(side->y, extent.height, array.Height) &&
           fits(side->z, extent.depth, MAX(array.Depth, 1));
}

static bool is_on_device(const struct copy *copy, const struct side *side)
{
    if (side->type == CU_MEMORYTYPE_ARRAY)
        return is_within_array(copy, side);
    return (side->type == CU_MEMORYTYPE_DEVICE || side->type == CU_MEMORYTYPE_UNIFIED) &&
           is_device_memory(copy_range(copy, side));
}

static struct side from_first_byte(const struct copy *copy, const struct side *side,
                                   CUmemorytype type)
{
    if (side->type == CU_MEMORYTYPE_ARRAY)
        return *side;
    return (struct side){.type = type,
                         .address = copy_range(copy, side).start,
                         .pitch = side->pitch,
                         .height = MAX(side->height, copy->extent.height)};
}

size_t plan_run_size(const struct plan *plan, size_t gap)
{
    struct extent_3d extent = plan->extent;
    size_t row_gap = plan->host.pitch - extent.width;
    size_t plane_gap = row_gap + (plan->host.height - extent.height) * plan->host.pitch;
    if (extent.height > 1 && row_gap > gap)
        return extent.width;
    return extent.depth > 1 && plane_gap > gap ? extent.width * extent.height : plan->size;
}

static bool is_worth_staging(const struct plan *plan)
{
    return plan->extent.width >= LEAST_WIDTH && plan_run_size(plan, 0) >= LEAST_RUN &&
           plan_run_size(plan, LONGEST_POPULATED_GAP) >= LEAST_POPULATED_RUN;
}

bool plan_make(const struct copy *copy, struct plan *plan)
{
    bool is_upload = is_pageable(copy, &copy->from);
    const struct side *host = is_upload ? &copy->from : &copy->to;
    const struct side *device = is_upload ? &copy->to : &copy->from;
    if (!(is_upload || is_pageable(copy, host)) || !is_on_device(copy, device))
        return false;
    *plan = (struct plan){.is_upload = is_upload,
                          .host = from_first_byte(copy, host, CU_MEMORYTYPE_HOST),
                          .device = from_first_byte(copy, device, CU_MEMORYTYPE_DEVICE),
                          .extent = copy->extent,
                          .size = copy_size(copy),
                          .stream = copy->stream};
    if (copy_range(copy, host).size == plan->size && copy_range(copy, device).size == plan->size)
        plan->extent = (struct extent_3d){.width = plan->size, .height = 1, .depth = 1};
    return is_worth_staging(plan);
}

struct side plan_side_at(const struct plan *plan, struct side side, size_t offset)
{
    size_t row = offset / plan->extent.width;
    size_t x = offset % plan->extent.width;
    size_t y = row % plan->extent.height;
    size_t z = row / plan->extent.height;
    if (side.type != CU_MEMORYTYPE_ARRAY) {
        side.address += (z * side.height + y) * side.pitch + x;
        return side;
    }
    side.x += x;
    side.y += y;
    side.z += z;
    return side;
}
