/* Which copies are valid, and where their rows are. */
#include "tests/sim/sim.h"

#define PITCH_LIMIT ((size_t)INT32_MAX)

/* The source's or the destination's half of a CUDA_MEMCPY3D. */
struct place {
    CUmemorytype type;
    uint64_t address;
    CUarray array;
    size_t x, y, z, pitch, height;
};

static bool fits(size_t offset, size_t length, size_t limit)
{
    return offset <= limit && length <= limit - offset;
}

static struct side side_at(const struct place *place, uint64_t base, size_t pitch, size_t height)
{
    return (struct side){.address = base + (place->z * height + place->y) * pitch + place->x,
                         .pitch = pitch,
                         .slice_pitch = pitch * height};
}

static CUresult plan_in_array(const struct place *place, const struct transfer *transfer,
                              struct side *side)
{
    struct array_layout layout;
    CUresult result = sim_array_layout(place->array, &layout);
    if (result != CUDA_SUCCESS)
        return result;
    *side = side_at(place, layout.address, layout.row_size, layout.height);
    bool is_valid = (place->x | transfer->width) % layout.element_size == 0 &&
                    fits(place->x, transfer->width, layout.row_size) &&
                    fits(place->y, transfer->height, layout.height) &&
                    fits(place->z, transfer->depth, layout.depth);
    return is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* A pitch matters only to a copy of several rows, and a height to one of several slices. */
static bool has_valid_pitches(const struct place *place, const struct transfer *transfer)
{
    if (transfer->depth > 1 && !fits(place->y, transfer->height, place->height))
        return false;
    return (transfer->height == 1 && transfer->depth == 1) ||
           (fits(place->x, transfer->width, place->pitch) && place->pitch <= PITCH_LIMIT);
}

static enum residence residence_of(const struct allocation *allocation)
{
    if (!allocation)
        return IN_PAGEABLE;
    if (allocation->type == MANAGED)
        return IN_MANAGED;
    return allocation->type == PINNED ? IN_PINNED : IN_DEVICE;
}

/* The first byte decides what the memory is. What the driver does not know is the host's. */
static CUresult plan_in_memory(const struct place *place, const struct transfer *transfer,
                               struct side *side)
{
    if (!place->address || !has_valid_pitches(place, transfer))
        return CUDA_ERROR_INVALID_VALUE;
    *side = side_at(place, place->address, place->pitch, place->height);
    const struct allocation *allocation = sim_find(side->address);
    side->residence = residence_of(allocation);
    size_t span = (transfer->depth - 1) * side->slice_pitch + (transfer->height - 1) * side->pitch +
                  transfer->width;
    bool is_valid = allocation ? fits(side->address - allocation->address, span, allocation->size)
                               : place->type != CU_MEMORYTYPE_DEVICE;
    return is_valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult plan(const struct place *place, const struct transfer *transfer, struct side *side)
{
    if (place->type < CU_MEMORYTYPE_HOST || place->type > CU_MEMORYTYPE_UNIFIED)
        return CUDA_ERROR_INVALID_VALUE;
    return place->type == CU_MEMORYTYPE_ARRAY ? plan_in_array(place, transfer, side)
                                              : plan_in_memory(place, transfer, side);
}

#define PLACE_OF(copy, end)                                                                     \
    {                                                                                           \
        .type = (copy)->end##MemoryType,                                                        \
        .address = (copy)->end##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(copy)->end##Host \
                                                                 : (copy)->end##Device,         \
        .array = (copy)->end##Array, .x = (copy)->end##XInBytes, .y = (copy)->end##Y,           \
        .z = (copy)->end##Z, .pitch = (copy)->end##Pitch, .height = (copy)->end##Height         \
    }

CUresult sim_plan_copy(const CUDA_MEMCPY3D *copy, struct transfer *transfer)
{
    if (copy->srcLOD || copy->dstLOD)
        return CUDA_ERROR_INVALID_VALUE;
    struct place to = PLACE_OF(copy, dst);
    struct place from = PLACE_OF(copy, src);
    *transfer = (struct transfer){
        .width = copy->WidthInBytes, .height = copy->Height, .depth = copy->Depth};
    return plan(&to, transfer, &transfer->to) ?: plan(&from, transfer, &transfer->from);
}
