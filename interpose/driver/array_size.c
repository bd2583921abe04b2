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
    {0x50, 0x50, 32, false}, /* UNORM_INT_101010_2 */
    {0x51, 0x51, 16, false}, /* UINT8_PACKED_422 */
    {0x52, 0x52, 32, false}, /* UINT8_PACKED_444 */
    {0x53, 0x53, 12, false}, /* UINT8_SEMIPLANAR_420 */
    {0x54, 0x54, 24, false}, /* UINT16_SEMIPLANAR_420 */
    {0x55, 0x55, 16, false}, /* UINT8_SEMIPLANAR_422 */
    {0x56, 0x56, 32, false}, /* UINT16_SEMIPLANAR_422 */
    {0x57, 0x57, 24, false}, /* UINT8_SEMIPLANAR_444 */
    {0x58, 0x58, 48, false}, /* UINT16_SEMIPLANAR_444 */
    {0x59, 0x59, 12, false}, /* UINT8_PLANAR_420 */
    {0x5a, 0x5a, 24, false}, /* UINT16_PLANAR_420 */
    {0x5b, 0x5b, 16, false}, /* UINT8_PLANAR_422 */
    {0x5c, 0x5c, 32, false}, /* UINT16_PLANAR_422 */
    {0x5d, 0x5d, 24, false}, /* UINT8_PLANAR_444 */
    {0x5e, 0x5e, 48, false}, /* UINT16_PLANAR_444 */
    {0x91, 0x92, 64, true},  /* BC1 */
    {0x93, 0x96, 128, true}, /* BC2, BC3 */
    {0x97, 0x98, 64, true},  /* BC4 */
    {0x99, 0x9e, 128, true}, /* BC5, BC6H, BC7 */
    {0x9f, 0xa1, 24, false}, /* P010, P016 */
    {0xa2, 0xa2, 16, false}, /* NV16 */
    {0xa3, 0xa4, 32, false}, /* P210, P216 */
    {0xa5, 0xa5, 16, false}, /* YUY2 */
    {0xa6, 0xa9, 32, false}, /* Y210, Y216, AYUV, Y410 */
    {0xb0, 0xb0, 12, false}, /* NV12 */
    {0xb1, 0xb1, 64, false}, /* Y416 */
    {0xb2, 0xb2, 24, false}, /* Y444_PLANAR8 */
    {0xb3, 0xb3, 48, false}, /* Y444_PLANAR10 */
    {0xb4, 0xb4, 24, false}, /* YUV444_8bit_SemiPlanar */
    {0xb5, 0xb5, 48, false}, /* YUV444_16bit_SemiPlanar */
    {0xc0, 0xc0, 8, false},  /* UNORM_INT8X1 */
    {0xc1, 0xc1, 16, false}, /* UNORM_INT8X2 */
    {0xc2, 0xc2, 32, false}, /* UNORM_INT8X4 */
    {0xc3, 0xc3, 16, false}, /* UNORM_INT16X1 */
    {0xc4, 0xc4, 32, false}, /* UNORM_INT16X2 */
    {0xc5, 0xc5, 64, false}, /* UNORM_INT16X4 */
    {0xc6, 0xc6, 8, false},  /* SNORM_INT8X1 */
    {0xc7, 0xc7, 16, false}, /* SNORM_INT8X2 */
    {0xc8, 0xc8, 32, false}, /* SNORM_INT8X4 */
    {0xc9, 0xc9, 16, false}, /* SNORM_INT16X1 */
    {0xca, 0xca, 32, false}, /* SNORM_INT16X2 */
    {0xcb, 0xcb, 64, false}, /* SNORM_INT16X4 */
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
            return (struct unit){formats[i].bits, formats[i].is_compressed ? BLOCK_SIDE : 1};
    return (struct unit){MAX(descriptor->NumChannels, 1) * MAX(channel, 1) * CHAR_BIT, 1};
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
