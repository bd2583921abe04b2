/* The hooks that allocate stream-ordered memory, or manage its pools. */
#include "interpose/allocator/ordered.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"
#include "interpose/reclaim/retention.h"

#define NOTING(pool, stream, call)                                                        \
    ({                                                                                    \
        struct ordered_request request = ordered_begin(pool, stream, size);               \
        CUresult result = RETRY_ON_OOM_FOR(MEMORY_DEVICE, CU_DEVICE_INVALID, size, call); \
        if (result == CUDA_SUCCESS && out)                                                \
            ordered_note_allocation(&request, *out, CALL_SITE);                           \
        else if (result == CUDA_ERROR_OUT_OF_MEMORY)                                      \
            ordered_note_refusal(size, CALL_SITE);                                        \
        result;                                                                           \
    })
#define FROM(pool, stream, call) \
    TIMED(MEMORY_STREAM_ORDERED, ALLOCATING, NOTING(pool, stream, call))
#define FROM_CURRENT_POOL(stream, call) FROM(NULL, stream, call)
#define FROM_NAMED_POOL(stream, call) FROM(pool, stream, call)

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
TWIN_HOOKS(FROM_CURRENT_POOL, cuMemAllocAsync, (CUdeviceptr *out, size_t size, CUstream stream),
           (out, size, stream))
TWIN_HOOKS(FROM_NAMED_POOL, cuMemAllocFromPoolAsync,
           (CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream),
           (out, size, pool, stream))

HOOK(cuMemPoolGetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
     (retention_yield(pool, attribute), driver.cuMemPoolGetAttribute(pool, attribute, value)))
HOOK(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
     (retention_yield(pool, attribute), driver.cuMemPoolSetAttribute(pool, attribute, value)))
HOOK(cuMemPoolTrimTo, (CUmemoryPool pool, size_t most), ordered_trim(pool, most))

BARE_HOOK(cuMemPoolDestroy, (CUmemoryPool pool), ordered_pool_forget_all(driver.cuMemPoolDestroy(pool)))
BARE_HOOK(cuDeviceSetMemPool, (CUdevice device, CUmemoryPool pool),
          ordered_pool_forget_all(driver.cuDeviceSetMemPool(device, pool)))
BARE_HOOK(cuMemSetMemPool, (CUmemLocation *location, CUmemAllocationType type, CUmemoryPool pool),
          ordered_pool_forget_all(driver.cuMemSetMemPool(location, type, pool)))
