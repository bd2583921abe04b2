#include "interpose/copies/pieces.h"

#include "interpose/driver/driver.h"

#include <sys/param.h>

/* The largest box that starts at an offset: part of a row, some rows of a plane, or some planes. */
static struct extent_3d box_at(struct extent_3d whole, size_t offset, size_t end)
{
    size_t left = end - offset;
    size_t x = offset % whole.width;
    size_t y = offset / whole.width % whole.height;
    size_t rows = left / whole.width;
    if (x > 0 || rows == 0)
        return (struct extent_3d){.width = MIN(whole.width - x, left), .height = 1, .depth = 1};
    if (y > 0 || rows < whole.height)
        return (struct extent_3d){
            .width = whole.width, .height = MIN(whole.height - y, rows), .depth = 1};
    return (struct extent_3d){
        .width = whole.width, .height = whole.height, .depth = rows / whole.height};
}

/* The driver reads only the one of a side's three addresses that its type names. */
#define SIDE_ARGUMENTS(name, side)                                               \
    .name##MemoryType = (side).type, .name##Host = host_pointer((side).address), \
    .name##Device = (side).address, .name##Array = host_pointer((side).address), \
    .name##XInBytes = (side).x, .name##Y = (side).y, .name##Z = (side).z,        \
    .name##Pitch = (side).pitch, .name##Height = (side).height

static CUresult queue_box(struct side to, struct side from, struct extent_3d box, CUstream stream)
{
    bool has_array = to.type == CU_MEMORYTYPE_ARRAY || from.type == CU_MEMORYTYPE_ARRAY;
    if (box.height == 1 && box.depth == 1 && !has_array)
        return driver.cuMemcpyAsync(to.address, from.address, box.width, stream);
    CUDA_MEMCPY3D arguments = {SIDE_ARGUMENTS(dst, to), SIDE_ARGUMENTS(src, from),
                               .WidthInBytes = box.width, .Height = box.height, .Depth = box.depth};
    return driver.cuMemcpy3DAsync_v2(&arguments, stream);
}

static CUresult queue(const struct plan *plan, struct side host, size_t offset, size_t end)
{
    CUresult result = CUDA_SUCCESS;
    while (offset < end && result == CUDA_SUCCESS) {
        struct extent_3d box = box_at(plan->extent, offset, end);
        struct side on_host = plan_side_at(plan, host, offset);
        struct side on_device = plan_side_at(plan, plan->device, offset);
        result = plan->is_upload ? queue_box(on_device, on_host, box, plan->stream)
                                 : queue_box(on_host, on_device, box, plan->stream);
        offset += box.width * box.height * box.depth;
    }
    return result;
}

CUresult pieces_queue_direct(const struct plan *plan, size_t offset, size_t end)
{
    return queue(plan, plan->host, offset, end);
}

CUresult pieces_queue_staged(const struct plan *plan, size_t offset, size_t end, const char *slots)
{
    struct side host = {.type = CU_MEMORYTYPE_HOST,
                        .address = (uintptr_t)slots - offset,
                        .pitch = plan->extent.width,
                        .height = plan->extent.height};
    return queue(plan, host, offset, end);
}
