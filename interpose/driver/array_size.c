#include "interpose/driver/array_size.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/param.h>

/* An array is stored in tiles of 64 bytes by 8 rows, which are stacked up to 16 high or deep. */
enum { TILE_BYTES = 64, TILE_ROWS = 8, STACK_LIMIT = 16 };

/* A compressed format stores a square of this many elements a side as one block. */
enum { BLOCK_SIDE = 4 };

/*
 * The formats whose size does not depend on the number of channels. They go by number, because an
 * older cuda.h lacks many of the names. A video format's bits are the mean over all its planes.
 */
static const struct format {
    unsigned char first, last;
    unsigned char bits; /* of an element, or of a block */
    bool is_compressed;
} formats[] = {
    {.first = 0x50, .last = 0x50, .bits = 32},                         /* UNORM_INT_101010_2 */
    {.first = 0x51, .last = 0x51, .bits = 16},                         /* UINT8_PACKED_422 */
    {.first = 0x52, .last = 0x52, .bits = 32},                         /* UINT8_PACKED_444 */
    {.first = 0x53, .last = 0x53, .bits = 12},                         /* UINT8_SEMIPLANAR_420 */
    {.first = 0x54, .last = 0x54, .bits = 24},                         /* UINT16_SEMIPLANAR_420 */
    {.first = 0x55, .last = 0x55, .bits = 16},                         /* UINT8_SEMIPLANAR_422 */
    {.first = 0x56, .last = 0x56, .bits = 32},                         /* UINT16_SEMIPLANAR_422 */
    {.first = 0x57, .last = 0x57, .bits = 24},                         /* UINT8_SEMIPLANAR_444 */
    {.first = 0x58, .last = 0x58, .bits = 48},                         /* UINT16_SEMIPLANAR_444 */
    {.first = 0x59, .last = 0x59, .bits = 12},                         /* UINT8_PLANAR_420 */
    {.first = 0x5a, .last = 0x5a, .bits = 24},                         /* UINT16_PLANAR_420 */
    {.first = 0x5b, .last = 0x5b, .bits = 16},                         /* UINT8_PLANAR_422 */
    {.first = 0x5c, .last = 0x5c, .bits = 32},                         /* UINT16_PLANAR_422 */
    {.first = 0x5d, .last = 0x5d, .bits = 24},                         /* UINT8_PLANAR_444 */
    {.first = 0x5e, .last = 0x5e, .bits = 48},                         /* UINT16_PLANAR_444 */
    {.first = 0x91, .last = 0x92, .bits = 64, .is_compressed = true},  /* BC1 */
    {.first = 0x93, .last = 0x96, .bits = 128, .is_compressed = true}, /* BC2, BC3 */
    {.first = 0x97, .last = 0x98, .bits = 64, .is_compressed = true},  /* BC4 */
    {.first = 0x99, .last = 0x9e, .bits = 128, .is_compressed = true}, /* BC5, BC6H, BC7 */
    {.first = 0x9f, .last = 0xa1, .bits = 24},                         /* P010, P016 */
    {.first = 0xa2, .last = 0xa2, .bits = 16},                         /* NV16 */
    {.first = 0xa3, .last = 0xa4, .bits = 32},                         /* P210, P216 */
    {.first = 0xa5, .last = 0xa5, .bits = 16},                         /* YUY2 */
    {.first = 0xa6, .last = 0xa9, .bits = 32},                         /* Y210, Y216, AYUV, Y410 */
    {.first = 0xb0, .last = 0xb0, .bits = 12},                         /* NV12 */
    {.first = 0xb1, .last = 0xb1, .bits = 64},                         /* Y416 */
    {.first = 0xb2, .last = 0xb2, .bits = 24},                         /* Y444_PLANAR8 */
    {.first = 0xb3, .last = 0xb3, .bits = 48},                         /* Y444_PLANAR10 */
    {.first = 0xb4, .last = 0xb4, .bits = 24},                         /* YUV444_8bit_SemiPlanar */
    {.first = 0xb5, .last = 0xb5, .bits = 48},                         /* YUV444_16bit_SemiPlanar */
    {.first = 0xc0, .last = 0xc0, .bits = 8},                          /* UNORM_INT8X1 */
    {.first = 0xc1, .last = 0xc1, .bits = 16},                         /* UNORM_INT8X2 */
    {.first = 0xc2, .last = 0xc2, .bits = 32},                         /* UNORM_INT8X4 */
    {.first = 0xc3, .last = 0xc3, .bits = 16},                         /* UNORM_INT16X1 */
    {.first = 0xc4, .last = 0xc4, .bits = 32},                         /* UNORM_INT16X2 */
    {.first = 0xc5, .last = 0xc5, .bits = 64},                         /* UNORM_INT16X4 */
    {.first = 0xc6, .last = 0xc6, .bits = 8},                          /* SNORM_INT8X1 */
    {.first = 0xc7, .last = 0xc7, .bits = 16},                         /* SNORM_INT8X2 */
    {.first = 0xc8, .last = 0xc8, .bits = 32},                         /* SNORM_INT8X4 */
    {.first = 0xc9, .last = 0xc9, .bits = 16},                         /* SNORM_INT16X1 */
    {.first = 0xca, .last = 0xca, .bits = 32},                         /* SNORM_INT16X2 */
    {.first = 0xcb, .last = 0xcb, .bits = 64},                         /* SNORM_INT16X4 */
};

size_t array_channel_size(CUarray_format format)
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

/* What a row is made of: one element, or one compressed block. */
struct unit {
    size_t bits, side;
};

/* A format newer than the table counts as a byte for each channel. */
static struct unit unit_of(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    size_t channel = array_channel_size(descriptor->Format);
    for (size_t i = 0; !channel && i < sizeof formats / sizeof *formats; i++)
        if (formats[i].first <= descriptor->Format && descriptor->Format <= formats[i].last)
            return (struct unit){.bits = formats[i].bits,
                                 .side = formats[i].is_compressed ? BLOCK_SIDE : 1};
    return (struct unit){.bits = MAX(descriptor->NumChannels, 1) * MAX(channel, 1) * CHAR_BIT,
                         .side = 1};
}

static bool has_layers(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    return descriptor->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
}

/* The driver stops at the level that has one element. Layers do not shrink, so do not count. */
static unsigned clamp_levels(const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned asked)
{
    size_t longest = MAX(descriptor->Width, descriptor->Height);
    if (!has_layers(descriptor))
        longest = MAX(longest, descriptor->Depth);
    unsigned levels = 1;
    for (; levels < asked && longest > 1; longest /= 2)
        levels++;
    return levels;
}

static size_t in_whole_stacks(size_t tiles)
{
    size_t stack = 1;
    while (stack < MIN(tiles, STACK_LIMIT))
        stack *= 2;
    return roundup(tiles, stack);
}

static size_t level_size(const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned level)
{
    struct unit unit = unit_of(descriptor);
    size_t width = howmany(MAX(descriptor->Width >> level, 1), unit.side);
    size_t height = howmany(MAX(descriptor->Height >> level, 1), unit.side);
    size_t across = howmany(width * unit.bits, TILE_BYTES * CHAR_BIT);
    size_t down = howmany(height, TILE_ROWS);
    size_t deep = MAX(descriptor->Depth >> (has_layers(descriptor) ? 0 : level), 1);
    size_t tiles = has_layers(descriptor) || deep == 1 ? in_whole_stacks(down) * deep
                                                       : down * in_whole_stacks(deep);
    return across * tiles * TILE_BYTES * TILE_ROWS;
}

size_t array_size(const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels)
{
    if (descriptor->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0;
    size_t size = 0;
    for (unsigned level = clamp_levels(descriptor, levels); level-- > 0;)
        size += level_size(descriptor, level);
    return size;
}
