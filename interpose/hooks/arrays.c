/* The hooks that create and destroy CUDA arrays. */
#include "interpose/allocator/allocate.h"
#include "interpose/allocator/free.h"
#include "interpose/allocator/shortage.h"
#include "interpose/driver/shape.h"
#include "interpose/hooks/bind.h"

static uint64_t shape_of_flat(const CUDA_ARRAY_DESCRIPTOR *flat)
{
    return shape_of(&(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, 0, flat->Format,
                                               flat->NumChannels, 0},
                    0);
}

/* An array that has no shape is the driver's to create, with `call`. */
#define CREATING(find_shape, call)                                       \
    ({                                                                   \
        uint64_t shape = out && descriptor ? (find_shape) : 0;           \
        shape ? allocate_array(out, shape, CALL_SITE) : WITH_ROOM(call); \
    })

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
HOOK(cuArrayCreate_v2, (CUarray *out, const CUDA_ARRAY_DESCRIPTOR *descriptor),
     CREATING(shape_of_flat(descriptor), driver.cuArrayCreate_v2(out, descriptor)))
HOOK(cuArray3DCreate_v2, (CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *descriptor),
     CREATING(shape_of(descriptor, 0), driver.cuArray3DCreate_v2(out, descriptor)))
HOOK(cuMipmappedArrayCreate,
     (CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels),
     CREATING(levels ? shape_of(descriptor, levels) : 0,
              driver.cuMipmappedArrayCreate(out, descriptor, levels)))

HOOK(cuArrayDestroy, (CUarray array), free_array(array, 0, CALL_SITE))
HOOK(cuMipmappedArrayDestroy, (CUmipmappedArray array),
     free_array(array, shape_of_any_mipmapped(), CALL_SITE))
