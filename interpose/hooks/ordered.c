/* The hooks that allocate stream-ordered memory, or manage its pools. */
#include "interpose/allocator/ordered.h"
#include "base/clock.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"
#include "interpose/reclaim/retention.h"

#define NOTING(call)                                                                      \
    ({                                                                                    \
        uint64_t start = clock_nanoseconds();                                             \
        CUresult result = RETRY_ON_OOM_FOR(MEMORY_DEVICE, CU_DEVICE_INVALID, size, call); \
        if (result == CUDA_SUCCESS && out)                                                \
            ordered_note_allocation(*out, size, start, CALL_SITE);                        \
        else if (result == CUDA_ERROR_OUT_OF_MEMORY)                                      \
            ordered_note_refusal(size, CALL_SITE);                                        \
        result;                                                                           \
    })
#define IN_STREAM(unused, call) TIMED(MEMORY_STREAM_ORDERED, ALLOCATING, NOTING(call))

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
TWIN_HOOKS(IN_STREAM, cuMemAllocAsync, (CUdeviceptr *out, size_t size, CUstream stream),
           (out, size, stream))
TWIN_HOOKS(IN_STREAM, cuMemAllocFromPoolAsync,
           (CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream),
           (out, size, pool, stream))

HOOK(cuMemPoolGetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
     (retention_yield(pool, attribute), driver.cuMemPoolGetAttribute(pool, attribute, value)))
HOOK(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
     (retention_yield(pool, attribute), driver.cuMemPoolSetAttribute(pool, attribute, value)))
HOOK(cuMemPoolTrimTo, (CUmemoryPool pool, size_t most), ordered_trim(pool, most))
