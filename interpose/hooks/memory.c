/* The hooks that allocate, free, describe or share memory. */
#include "interpose/allocator/allocate.h"
#include "interpose/allocator/free.h"
#include "interpose/allocator/graphs.h"
#include "interpose/allocator/mem_get_info.h"
#include "interpose/allocator/query.h"
#include "interpose/allocator/registering.h"
#include "interpose/copies/stream_lock.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"
#include "interpose/state/earlier_work.h"

enum {
    PINNED_FLAGS =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED
};

WITHOUT_LOCK static CUresult free_async(__typeof__(cuMemFreeAsync) *call, CUdeviceptr address,
                                        CUstream stream, const struct site *site)
{
    return graphs_capture_free(address, stream) ? RETRY_ON_OOM(call(address, stream))
                                                : free_in_stream(address, stream, call, site);
}

WITHOUT_LOCK static CUresult free_timed(enum memory_kind kind, uint64_t address,
                                        const struct site *site)
{
    return TIMED(kind, FREEING, free_block(kind, address, site));
}

/* For the frees that wait for the GPU. */
WITHOUT_LOCK FLAT static CUresult free_waiting(enum memory_kind kind, uint64_t address,
                                               const struct site *site)
{
    stream_lock_before_freeing(address);
    if (earlier_work_is_timed() && earlier_work_holds_up_free(kind, address))
        return TIMED_AS(FREEING_WHILE_BUSY, free_timed(kind, address, site));
    return free_timed(kind, address, site);
}

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
ALLOCATION_HOOK(MEMORY_DEVICE, cuMemAlloc_v2, (CUdeviceptr *out, size_t size),
     out && size ? allocate_block(MEMORY_DEVICE, 0, out, size, CALL_SITE)
                 : driver.cuMemAlloc_v2(out, size))
ALLOCATION_HOOK(MEMORY_DEVICE, cuMemAllocPitch_v2,
     (CUdeviceptr *out, size_t *pitch, size_t width, size_t height, unsigned element_size),
     allocate_rows(out, pitch, width, height, element_size, CALL_SITE))
ALLOCATION_HOOK(MEMORY_PINNED, cuMemAllocHost_v2, (void **out, size_t size),
     out && size ? allocate_block(MEMORY_PINNED, 0, out, size, CALL_SITE)
                 : driver.cuMemAllocHost_v2(out, size))
ALLOCATION_HOOK(MEMORY_PINNED, cuMemHostAlloc, (void **out, size_t size, unsigned flags),
     out && size && !(flags & ~(unsigned)PINNED_FLAGS)
         ? allocate_block(MEMORY_PINNED, flags, out, size, CALL_SITE)
         : driver.cuMemHostAlloc(out, size, flags))
ALLOCATION_HOOK(MEMORY_REGISTERED, cuMemHostRegister_v2, (void *start, size_t size, unsigned flags),
     registering_begin(start, size, flags, CALL_SITE))

HOOK(cuMemFree_v2, (CUdeviceptr address), free_waiting(MEMORY_DEVICE, address, CALL_SITE))
HOOK(cuMemFreeHost, (void *pointer), free_waiting(MEMORY_PINNED, (uintptr_t)pointer, CALL_SITE))
FREE_HOOK(MEMORY_STREAM_ORDERED, cuMemFreeAsync, (CUdeviceptr address, CUstream stream),
     free_async(driver.cuMemFreeAsync, address, stream, CALL_SITE))
FREE_HOOK(MEMORY_STREAM_ORDERED, cuMemFreeAsync_ptsz, (CUdeviceptr address, CUstream stream),
     free_async(driver.cuMemFreeAsync_ptsz, address, stream ?: CU_STREAM_PER_THREAD, CALL_SITE))
FREE_HOOK(MEMORY_REGISTERED, cuMemHostUnregister, (void *start),
     (stream_lock_before_freeing((uintptr_t)start), registering_end(start, CALL_SITE)))

HOOK(cuMemGetInfo_v2, (size_t *available, size_t *total), mem_get_info(available, total))
HOOK(cuMemGetAddressRange_v2, (CUdeviceptr *base, size_t *size, CUdeviceptr address),
     query_range(base, size, address))
HOOK(cuMemHostGetFlags, (unsigned *flags, void *pointer), query_host_flags(flags, pointer))
HOOK(cuMemHostGetDevicePointer_v2, (CUdeviceptr *out, void *pointer, unsigned flags),
     driver.cuMemHostGetDevicePointer_v2(out, host_pointer(query_target((uintptr_t)pointer, LOOK)),
                                         flags))
HOOK(cuPointerGetAttribute, (void *data, CUpointer_attribute attribute, CUdeviceptr address),
     query_attribute(data, attribute, address))
HOOK(cuPointerGetAttributes,
     (unsigned count, CUpointer_attribute *attributes, void **data, CUdeviceptr address),
     query_attributes(count, attributes, data, address))
HOOK(cuPointerSetAttribute, (const void *value, CUpointer_attribute attribute, CUdeviceptr address),
     query_set_attribute(value, attribute, address))

HOOK(cuMemGetHandleForAddressRange,
     (void *handle, CUdeviceptr address, size_t size, CUmemRangeHandleType type,
      unsigned long long flags),
     driver.cuMemGetHandleForAddressRange(handle, query_target(address, IDENTIFY), size, type,
                                          flags))
HOOK(cuIpcGetMemHandle, (CUipcMemHandle *handle, CUdeviceptr address),
     query_ipc_handle(handle, address))
