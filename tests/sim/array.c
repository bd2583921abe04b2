/* CUDA arrays, which have a descriptor and take memory. Of a mipmap, only level 0 holds data. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* Never freed, so that a stale handle can be caught. */
struct CUarray_st {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    CUcontext context;
    unsigned long long context_id;
    struct allocation *memory; /* NULL for a level, and for an array that is mapped later */
    uint64_t data;             /* 0 if it holds none */
    unsigned level_count;      /* 0 unless it is mipmapped */
    bool is_level, is_destroyed;
    CUarray next;
};

static CUarray arrays;

static CUarray add(struct CUarray_st array)
{
    CUarray copy = malloc(sizeof *copy);
    *copy = array;
    LL_PREPEND(arrays, copy);
    return copy;
}

static size_t element_size(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    switch (descriptor->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return descriptor->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return descriptor->NumChannels * sizeof(uint16_t);
    default:
        return descriptor->NumChannels * sizeof(uint32_t);
    }
}

static CUresult create(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels)
{
    CUresult result = sim_check_unsafe_call();
    if (result != CUDA_SUCCESS)
        return result;
    if (!array || !descriptor || !descriptor->Width || descriptor->NumChannels == 3)
        return CUDA_ERROR_INVALID_VALUE;
    size_t size = descriptor->Width * MAX(descriptor->Height, 1) * MAX(descriptor->Depth, 1) *
                  element_size(descriptor);
    bool is_deferred = descriptor->Flags & CUDA_ARRAY3D_DEFERRED_MAPPING;
    struct allocation *memory = is_deferred ? NULL : sim_allocate(INTERNAL, size, sim_current());
    if (!memory && !is_deferred)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUcontext owner = sim_current()->owner;
    *array = add((struct CUarray_st){.descriptor = *descriptor,
                                     .context = owner,
                                     .context_id = owner->id,
                                     .memory = memory,
                                     .data = memory ? memory->address : 0,
                                     .level_count = levels});
    return CUDA_SUCCESS;
}

static CUresult check(CUarray array)
{
    if (!array)
        return CUDA_ERROR_INVALID_HANDLE;
    bool is_gone =
        array->is_destroyed || !array->context->alive || array->context->id != array->context_id;
    return is_gone ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_SUCCESS;
}

CUresult sim_array_layout(CUarray array, struct array_layout *layout)
{
    CUresult result = check(array);
    if (result != CUDA_SUCCESS)
        return result;
    const CUDA_ARRAY3D_DESCRIPTOR *descriptor = &array->descriptor;
    *layout = (struct array_layout){.address = array->data,
                                    .element_size = element_size(descriptor),
                                    .row_size = descriptor->Width * element_size(descriptor),
                                    .height = MAX(descriptor->Height, 1),
                                    .depth = MAX(descriptor->Depth, 1)};
    return array->data ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult destroy(CUarray array)
{
    CUresult result = check(array) ?: sim_check_unsafe_call();
    if (result != CUDA_SUCCESS || array->is_level)
        return result;
    result = sim_wait_for_free(array->context) ?: check(array);
    array->is_destroyed |= result == CUDA_SUCCESS;
    if (result == CUDA_SUCCESS && array->memory)
        sim_release(array->memory);
    return result;
}

EXPORT CUresult cuArray3DCreate_v2(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    ENTER(NEEDS_CONTEXT);
    return create(array, descriptor, 0);
}

EXPORT CUresult cuArrayCreate_v2(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    ENTER(NEEDS_CONTEXT);
    return flat ? create(array,
                         &(CUDA_ARRAY3D_DESCRIPTOR){.Width = flat->Width,
                                                    .Height = flat->Height,
                                                    .Format = flat->Format,
                                                    .NumChannels = flat->NumChannels},
                         0)
                : CUDA_ERROR_INVALID_VALUE;
}

static unsigned clamp(unsigned levels, const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    bool has_layers = descriptor->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    size_t sides = descriptor->Width | descriptor->Height | (has_layers ? 0 : descriptor->Depth);
    return MIN(MAX(levels, 1), 64 - (unsigned)__builtin_clzl(sides | 1));
}

EXPORT CUresult cuMipmappedArrayCreate(CUmipmappedArray *array,
                                       const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels)
{
    ENTER(NEEDS_CONTEXT);
    return create((CUarray *)array, descriptor, descriptor ? clamp(levels, descriptor) : 1);
}

EXPORT CUresult cuArrayDestroy(CUarray array)
{
    ENTER(NEEDS_HEALTHY_CONTEXT_IF_ANY);
    if (array && array->level_count)
        abort();
    return destroy(array);
}

EXPORT CUresult cuMipmappedArrayDestroy(CUmipmappedArray mipmapped)
{
    ENTER(NEEDS_HEALTHY_CONTEXT_IF_ANY);
    CUarray array = (CUarray)mipmapped;
    if (array && !array->level_count)
        abort();
    return destroy(array);
}

EXPORT CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *descriptor, CUarray array)
{
    ENTER(NEEDS_CONTEXT);
    CUresult result = check(array);
    if (result == CUDA_SUCCESS)
        *descriptor = array->descriptor;
    return result;
}

EXPORT CUresult cuMipmappedArrayGetLevel(CUarray *level, CUmipmappedArray mipmapped,
                                         unsigned number)
{
    ENTER(NEEDS_CONTEXT);
    CUarray whole = (CUarray)mipmapped;
    if (check(whole) != CUDA_SUCCESS || number >= whole->level_count)
        return check(whole) ?: CUDA_ERROR_INVALID_VALUE;
    *level = add((struct CUarray_st){.descriptor = whole->descriptor,
                                     .context = whole->context,
                                     .context_id = whole->context_id,
                                     .data = number == 0 ? whole->data : 0,
                                     .is_level = true});
    (*level)->descriptor.Width >>= number;
    (*level)->descriptor.Height >>= number;
    return CUDA_SUCCESS;
}
