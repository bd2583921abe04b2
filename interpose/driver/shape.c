#include "interpose/driver/shape.h"

#include <sys/param.h>

union shape {
    struct {
        uint64_t width : 16, height : 16, depth : 12;
        uint64_t format : 8, channels : 3, flags : 4, levels : 5;
    };
    uint64_t word;
};

_Static_assert((CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP |
                CUDA_ARRAY3D_TEXTURE_GATHER) == 0xf,
               "the flags that fit into a shape are those of a plain array");

/* An array is stored in tiles of 64 bytes by 8 rows, which are stacked up to 16 high or deep. */
enum { TILE_BYTES = 64, TILE_ROWS = 8, STACK_LIMIT = 16 };

static size_t channel_size(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

uint64_t shape_of(const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels)
{
    union shape shape = {{descriptor->Width & 0xffff, descriptor->Height & 0xffff,
                          descriptor->Depth & 0xfff, descriptor->Format & 0xff,
                          descriptor->NumChannels & 0x7, descriptor->Flags & 0xf, levels & 0x1f}};
    bool is_whole = shape.width == descriptor->Width && shape.height == descriptor->Height &&
                    shape.depth == descriptor->Depth && shape.channels == descriptor->NumChannels &&
                    shape.flags == descriptor->Flags && shape.levels == levels;
    return is_whole && shape.width && shape.channels && channel_size(descriptor->Format)
               ? shape.word
               : 0;
}

uint64_t shape_of_any_mipmapped(void)
{
    return (union shape){.levels = 1}.word;
}

static size_t in_whole_stacks(size_t tiles)
{
    size_t stack = 1;
    while (stack < MIN(tiles, STACK_LIMIT))
        stack *= 2;
    return roundup(tiles, stack);
}

static size_t level_size(union shape shape, unsigned level)
{
    bool has_layers = shape.flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t element = shape.channels * channel_size(shape.format);
    size_t across = howmany(MAX((size_t)shape.width >> level, 1) * element, TILE_BYTES);
    size_t down = howmany(MAX((size_t)shape.height >> level, 1), TILE_ROWS);
    size_t deep = MAX((size_t)shape.depth >> (has_layers ? 0 : level), 1);
    size_t tiles =
        has_layers || deep == 1 ? in_whole_stacks(down) * deep : down * in_whole_stacks(deep);
    return across * tiles * TILE_BYTES * TILE_ROWS;
}

size_t shape_size(uint64_t shape)
{
    union shape fields = {.word = shape};
    size_t size = level_size(fields, 0);
    for (unsigned level = 1; level < fields.levels; level++)
        size += level_size(fields, level);
    return size;
}

size_t shape_guess_size(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    if (descriptor->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0;
    return descriptor->Width * MAX(descriptor->Height, 1) * MAX(descriptor->Depth, 1) *
           MAX(descriptor->NumChannels * channel_size(descriptor->Format), 1);
}

CUresult shape_create(uint64_t shape, uint64_t *handle)
{
    union shape fields = {.word = shape};
    CUDA_ARRAY3D_DESCRIPTOR descriptor = {fields.width,  fields.height,   fields.depth,
                                          fields.format, fields.channels, fields.flags};
    CUmipmappedArray mipmapped = host_pointer(*handle);
    CUarray plain = host_pointer(*handle);
    CUresult result = fields.levels
                          ? driver.cuMipmappedArrayCreate(&mipmapped, &descriptor, fields.levels)
                          : driver.cuArray3DCreate_v2(&plain, &descriptor);
    *handle = fields.levels ? (uintptr_t)mipmapped : (uintptr_t)plain;
    return result;
}

CUresult shape_destroy(uint64_t shape, uint64_t handle)
{
    return (union shape){.word = shape}.levels
               ? driver.cuMipmappedArrayDestroy(host_pointer(handle))
               : driver.cuArrayDestroy(host_pointer(handle));
}
