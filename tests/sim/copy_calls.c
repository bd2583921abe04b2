/* The copy functions, each of which describes its copy as a 3D one. */
#include "tests/sim/copy_twins.h"
#include "tests/sim/sim.h"

#define ROW(size, ...) \
    (&(CUDA_MEMCPY3D){.WidthInBytes = (size), .Height = 1, .Depth = 1, __VA_ARGS__})
#define UNIFIED(end, address) .end##MemoryType = CU_MEMORYTYPE_UNIFIED, .end##Device = (address)
#define ON_DEVICE(end, address) .end##MemoryType = CU_MEMORYTYPE_DEVICE, .end##Device = (address)
#define ON_HOST(end, pointer) .end##MemoryType = CU_MEMORYTYPE_HOST, .end##Host = (pointer)
#define IN_ARRAY(end, array, offset) \
    .end##MemoryType = CU_MEMORYTYPE_ARRAY, .end##Array = (array), .end##XInBytes = (offset)

#define SAME_END(end, flat)                                                     \
    .end##MemoryType = (flat)->end##MemoryType, .end##Host = (flat)->end##Host, \
    .end##Device = (flat)->end##Device, .end##Array = (flat)->end##Array,       \
    .end##XInBytes = (flat)->end##XInBytes, .end##Y = (flat)->end##Y,           \
    .end##Pitch = (flat)->end##Pitch
#define SLICE(flat)                                                  \
    ((flat) ? &(CUDA_MEMCPY3D){.WidthInBytes = (flat)->WidthInBytes, \
                               .Height = (flat)->Height,             \
                               .Depth = 1,                           \
                               SAME_END(dst, flat),                  \
                               SAME_END(src, flat)}                  \
            : NULL)

#define DEFINE(name, copy, stream, form, ...) \
    EXPORT CUresult name(__VA_ARGS__)         \
    {                                         \
        ENTER(NEEDS_CONTEXT);                 \
        return sim_copy(copy, stream, form);  \
    }

/* The arguments after the copy's description are the function's parameters. */
#define SYNCHRONOUS_COPY(name, copy, ...)                          \
    DEFINE(name, copy, CU_STREAM_LEGACY, SYNCHRONOUS, __VA_ARGS__) \
    DEFINE(name##_ptds, copy, CU_STREAM_PER_THREAD, SYNCHRONOUS, __VA_ARGS__)

#define COPIES(name, async_name, copy, ...)                                                    \
    SYNCHRONOUS_COPY(name, copy, __VA_ARGS__)                                                  \
    DEFINE(async_name, copy, stream, ASYNCHRONOUS, __VA_ARGS__, CUstream stream)               \
    DEFINE(async_name##_ptsz, copy, stream ?: CU_STREAM_PER_THREAD, ASYNCHRONOUS, __VA_ARGS__, \
           CUstream stream)

COPIES(cuMemcpy, cuMemcpyAsync, ROW(size, UNIFIED(dst, to), UNIFIED(src, from)), CUdeviceptr to,
       CUdeviceptr from, size_t size)
COPIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, ROW(size, ON_DEVICE(dst, to), ON_HOST(src, from)),
       CUdeviceptr to, const void *from, size_t size)
COPIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, ROW(size, ON_HOST(dst, to), ON_DEVICE(src, from)),
       void *to, CUdeviceptr from, size_t size)
COPIES(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2,
       ROW(size, IN_ARRAY(dst, to, offset), ON_HOST(src, from)), CUarray to, size_t offset,
       const void *from, size_t size)
COPIES(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2,
       ROW(size, ON_HOST(dst, to), IN_ARRAY(src, from, offset)), void *to, CUarray from,
       size_t offset, size_t size)
COPIES(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, SLICE(flat), const CUDA_MEMCPY2D *flat)
SYNCHRONOUS_COPY(cuMemcpy2DUnaligned_v2, SLICE(flat), const CUDA_MEMCPY2D *flat)
COPIES(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copy, const CUDA_MEMCPY3D *copy)
