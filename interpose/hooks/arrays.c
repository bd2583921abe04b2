/* The hooks that create and destroy CUDA arrays. */
#include "interpose/allocator/allocate.h"
#include "interpose/allocator/free.h"
#include "interpose/copies/stream_lock.h"
#include "interpose/driver/array_size.h"
#include "interpose/driver/shape.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"
#include "report/record/profile.h"

static CUDA_ARRAY3D_DESCRIPTOR in_3d(const CUDA_ARRAY_DESCRIPTOR *flat)
{
    return (CUDA_ARRAY3D_DESCRIPTOR){.Width = flat->Width,
                                     .Height = flat->Height,
                                     .Depth = 0,
                                     .Format = flat->Format,
                                     .NumChannels = flat->NumChannels,
                                     .Flags = 0};
}

/* An array that has no shape is the driver's to create, with `call`. */
#define CREATING(describe, levels, find_shape, call)                                          \
    ({                                                                                        \
        CUDA_ARRAY3D_DESCRIPTOR full =                                                        \
            out && descriptor ? (describe) : (CUDA_ARRAY3D_DESCRIPTOR){0};                    \
        uint64_t shape = (find_shape);                                                        \
        uint64_t start = profile_clock();                                                     \
        CUresult result = shape ? allocate_array(out, shape, CALL_SITE) : RETRY_ON_OOM(call); \
        if (!shape && out && result == CUDA_SUCCESS)                                          \
            allocate_note_odd_array(*out, array_size(&full, levels), start, CALL_SITE);       \
        result;                                                                               \
    })

#define DESTROYING(shape) (stream_lock_before_freeing_array(), free_array(array, shape, CALL_SITE))

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
ALLOCATION_HOOK(MEMORY_ARRAY, cuArrayCreate_v2,
     (CUarray *out, const CUDA_ARRAY_DESCRIPTOR *descriptor),
     CREATING(in_3d(descriptor), 0, shape_of(&full, 0), driver.cuArrayCreate_v2(out, descriptor)))
ALLOCATION_HOOK(MEMORY_ARRAY, cuArray3DCreate_v2,
     (CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *descriptor),
     CREATING(*descriptor, 0, shape_of(&full, 0), driver.cuArray3DCreate_v2(out, descriptor)))
ALLOCATION_HOOK(MEMORY_ARRAY, cuMipmappedArrayCreate,
     (CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels),
     CREATING(*descriptor, levels, levels ? shape_of(&full, levels) : 0,
              driver.cuMipmappedArrayCreate(out, descriptor, levels)))

FREE_HOOK(MEMORY_ARRAY, cuArrayDestroy, (CUarray array), DESTROYING(0))
FREE_HOOK(MEMORY_ARRAY, cuMipmappedArrayDestroy, (CUmipmappedArray array),
     DESTROYING(shape_of_any_mipmapped()))
