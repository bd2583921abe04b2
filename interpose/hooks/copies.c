/*
 * The hooks that copy between the host and a GPU. A copy waits for no later launch, so it need not
 * pass the launch gate.
 */
#include "interpose/copies/accounting.h"
#include "interpose/copies/bounds.h"
#include "interpose/copies/staging.h"
#include "interpose/copies/stream_lock.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"

/* The driver makes a thread's own stream in the first call that uses it, which takes memory. */
#define COPY_HOOK(name, parameters, arguments, description, in_stream, is_synchronous)      \
    HOOK(name, parameters, ({                                                               \
             struct copy copy = description;                                                \
             copy.stream = in_stream;                                                       \
             struct measured_copy measured = accounting_begin(&copy, is_synchronous);       \
             CUresult result =                                                              \
                 bounds_are_exceeded(&copy) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;      \
             enum staging_outcome staged = result ? STAGING_DECLINED : staging_copy(&copy); \
             if (result == CUDA_SUCCESS && staged == STAGING_DECLINED)                      \
                 result = IN_TURN(copy.stream, RETRY_ON_OOM(driver.name arguments));        \
             if (result == CUDA_SUCCESS)                                                    \
                 accounting_end(&measured, staged == STAGING_DONE, CALL_SITE);              \
             result;                                                                        \
         }))

#define SYNCHRONOUS_HOOKS(name, ...)                     \
    COPY_HOOK(name, __VA_ARGS__, CU_STREAM_LEGACY, true) \
    COPY_HOOK(name##_ptds, __VA_ARGS__, CU_STREAM_PER_THREAD, true)
#define ASYNCHRONOUS_HOOKS(name, ...)                               \
    COPY_HOOK(name, __VA_ARGS__, stream ?: CU_STREAM_LEGACY, false) \
    COPY_HOOK(name##_ptsz, __VA_ARGS__, stream ?: CU_STREAM_PER_THREAD, false)

#define ANY(address) side_at(CU_MEMORYTYPE_UNIFIED, address, 0)
#define DEVICE(address) side_at(CU_MEMORYTYPE_DEVICE, address, 0)
#define HOST(pointer) side_at(CU_MEMORYTYPE_HOST, (uintptr_t)(pointer), 0)
#define ARRAY(array, offset) side_at(CU_MEMORYTYPE_ARRAY, (uintptr_t)(array), offset)

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
SYNCHRONOUS_HOOKS(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t size),
    (to, from, size), copy_linear(ANY(to), ANY(from), size))
SYNCHRONOUS_HOOKS(cuMemcpyHtoD_v2, (CUdeviceptr to, const void *from, size_t size),
    (to, from, size), copy_linear(DEVICE(to), HOST(from), size))
SYNCHRONOUS_HOOKS(cuMemcpyDtoH_v2, (void *to, CUdeviceptr from, size_t size),
    (to, from, size), copy_linear(HOST(to), DEVICE(from), size))
SYNCHRONOUS_HOOKS(cuMemcpyHtoA_v2, (CUarray to, size_t offset, const void *from, size_t size),
    (to, offset, from, size), copy_linear(ARRAY(to, offset), HOST(from), size))
SYNCHRONOUS_HOOKS(cuMemcpyAtoH_v2, (void *to, CUarray from, size_t offset, size_t size),
    (to, from, offset, size), copy_linear(HOST(to), ARRAY(from, offset), size))
SYNCHRONOUS_HOOKS(cuMemcpy2D_v2, (const CUDA_MEMCPY2D *how), (how), copy_2d(how))
SYNCHRONOUS_HOOKS(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *how), (how), copy_2d(how))
SYNCHRONOUS_HOOKS(cuMemcpy3D_v2, (const CUDA_MEMCPY3D *how), (how), copy_3d(how))

ASYNCHRONOUS_HOOKS(cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
    (to, from, size, stream), copy_linear(ANY(to), ANY(from), size))
ASYNCHRONOUS_HOOKS(cuMemcpyHtoDAsync_v2,
    (CUdeviceptr to, const void *from, size_t size, CUstream stream),
    (to, from, size, stream), copy_linear(DEVICE(to), HOST(from), size))
ASYNCHRONOUS_HOOKS(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t size, CUstream stream),
    (to, from, size, stream), copy_linear(HOST(to), DEVICE(from), size))
ASYNCHRONOUS_HOOKS(cuMemcpyHtoAAsync_v2,
    (CUarray to, size_t offset, const void *from, size_t size, CUstream stream),
    (to, offset, from, size, stream), copy_linear(ARRAY(to, offset), HOST(from), size))
ASYNCHRONOUS_HOOKS(cuMemcpyAtoHAsync_v2,
    (void *to, CUarray from, size_t offset, size_t size, CUstream stream),
    (to, from, offset, size, stream), copy_linear(HOST(to), ARRAY(from, offset), size))
ASYNCHRONOUS_HOOKS(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *how, CUstream stream), (how, stream),
    copy_2d(how))
ASYNCHRONOUS_HOOKS(cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *how, CUstream stream), (how, stream),
    copy_3d(how))
