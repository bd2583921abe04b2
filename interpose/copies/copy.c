#include "interpose/copies/copy.h"

static uint64_t address_of(CUmemorytype type, const void *host, CUdeviceptr device, CUarray array)
{
    if (type == CU_MEMORYTYPE_HOST)
        return (uintptr_t)host;
    return type == CU_MEMORYTYPE_ARRAY ? (uintptr_t)array : device;
}

/* The fields that both descriptors have for a side, whose names begin with `src` or `dst`. */
#define SIDE_FIELDS(from, side)                                                               \
    .type = (from)->side##MemoryType,                                                         \
    .address = address_of((from)->side##MemoryType, (from)->side##Host, (from)->side##Device, \
                          (from)->side##Array),                                               \
    .x = (from)->side##XInBytes, .y = (from)->side##Y, .pitch = (from)->side##Pitch

struct copy copy_2d(const CUDA_MEMCPY2D *arguments)
{
    if (!arguments)
        return (struct copy){0};
    return (struct copy){
        .to = {SIDE_FIELDS(arguments, dst)},
        .from = {SIDE_FIELDS(arguments, src)},
        .extent = {.width = arguments->WidthInBytes, .height = arguments->Height, .depth = 1},
        .dimensions = 2};
}

struct copy copy_3d(const CUDA_MEMCPY3D *arguments)
{
    if (!arguments || arguments->srcLOD || arguments->dstLOD || arguments->reserved0 ||
        arguments->reserved1)
        return (struct copy){0};
    return (struct copy){
        .to = {SIDE_FIELDS(arguments, dst), .z = arguments->dstZ, .height = arguments->dstHeight},
        .from = {SIDE_FIELDS(arguments, src), .z = arguments->srcZ, .height = arguments->srcHeight},
        .extent = {.width = arguments->WidthInBytes,
                   .height = arguments->Height,
                   .depth = arguments->Depth},
        .dimensions = 3};
}

size_t copy_size(const struct copy *copy)
{
    size_t size = 0;
    return __builtin_mul_overflow(copy->extent.width, copy->extent.height, &size) ||
                   __builtin_mul_overflow(size, copy->extent.depth, &size)
               ? 0
               : size;
}

/* The driver's limit for a pitch, which also keeps the products below from overflowing. */
static bool is_modest(const struct side *side, struct extent_3d extent)
{
    return (side->x | side->y | side->z | side->pitch | side->height | extent.width |
            extent.height | extent.depth) <= INT32_MAX;
}

static bool has_sound_layout(const struct side *side, struct extent_3d extent)
{
    bool needs_height = side->height > 0 || side->z > 0 || extent.depth > 1;
    return is_modest(side, extent) && side->x + extent.width <= side->pitch &&
           (!needs_height || side->y + extent.height <= side->height);
}

struct range copy_range(const struct copy *copy, const struct side *side)
{
    struct extent_3d extent = copy->extent;
    if (side->type == CU_MEMORYTYPE_ARRAY || copy_size(copy) == 0 ||
        (copy->dimensions > 1 && !has_sound_layout(side, extent)))
        return (struct range){0};
    unsigned __int128 pitch = side->pitch;
    unsigned __int128 start = (side->z * side->height + side->y) * pitch + side->x + side->address;
    unsigned __int128 size =
        ((extent.depth - 1) * side->height + extent.height - 1) * pitch + extent.width;
    if (start + size > UINT64_MAX)
        return (struct range){0};
    return (struct range){.start = (uint64_t)start, .size = (size_t)size};
}
