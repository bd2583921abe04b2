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
