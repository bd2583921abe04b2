#include "interpose/driver/shape.h"

#include "interpose/driver/array_size.h"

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

uint64_t shape_of(const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels)
{
    union shape shape = {.width = descriptor->Width & 0xffff,
                         .height = descriptor->Height & 0xffff,
                         .depth = descriptor->Depth & 0xfff,
                         .format = descriptor->Format & 0xff,
                         .channels = descriptor->NumChannels & 0x7,
                         .flags = descriptor->Flags & 0xf,
                         .levels = levels & 0x1f};
    bool is_whole = shape.width == descriptor->Width && shape.height == descriptor->Height &&
                    shape.depth == descriptor->Depth && shape.channels == descriptor->NumChannels &&
                    shape.flags == descriptor->Flags && shape.levels == levels;
    return is_whole && shape.width && shape.channels && array_channel_size(descriptor->Format)
               ? shape.word
               : 0;
}

uint64_t shape_of_any_mipmapped(void)
{
    return (union shape){.levels = 1}.word;
}

static CUDA_ARRAY3D_DESCRIPTOR descriptor_of(union shape shape)
{
    return (CUDA_ARRAY3D_DESCRIPTOR){.Width = shape.width,
                                     .Height = shape.height,
                                     .Depth = shape.depth,
                                     .Format = shape.format,
                                     .NumChannels = shape.channels,
                                     .Flags = shape.flags};
}

size_t shape_size(uint64_t shape)
{
    union shape fields = {.word = shape};
    CUDA_ARRAY3D_DESCRIPTOR descriptor = descriptor_of(fields);
    return array_size(&descriptor, fields.levels);
}

CUresult shape_create(uint64_t shape, uint64_t *handle)
{
    union shape fields = {.word = shape};
    CUDA_ARRAY3D_DESCRIPTOR descriptor = descriptor_of(fields);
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
