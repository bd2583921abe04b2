/* The hooks that allocate managed memory, or leave a mark on it. Attaching is in streams.c. */
#include "interpose/allocator/managed.h"
#include "interpose/allocator/allocate.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"

#define ALTERING(unused, call) (address = managed_alter(address), RETRY_ON_OOM(call))
#define ALTERING_EACH(unused, call) (managed_alter_each(addresses, count), RETRY_ON_OOM(call))

#define PLACING_BATCH(name)                                                                      \
    TWIN_HOOKS(ALTERING_EACH, name,                                                              \
               (CUdeviceptr * addresses, size_t * sizes, size_t count, CUmemLocation * places,   \
                size_t * firsts, size_t place_count, unsigned long long flags, CUstream stream), \
               (addresses, sizes, count, places, firsts, place_count, flags, stream))

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
ALLOCATION_HOOK(MEMORY_MANAGED, cuMemAllocManaged, (CUdeviceptr *out, size_t size, unsigned flags),
     out && size && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST)
         ? allocate_block(MEMORY_MANAGED, flags, out, size, CALL_SITE)
         : driver.cuMemAllocManaged(out, size, flags))

HOOK(cuMemAdvise, (CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device),
     ALTERING(NULL, driver.cuMemAdvise(address, size, advice, device)))
HOOK(cuMemAdvise_v2, (CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation place),
     ALTERING(NULL, driver.cuMemAdvise_v2(address, size, advice, place)))
TWIN_HOOKS(ALTERING, cuMemPrefetchAsync,
           (CUdeviceptr address, size_t size, CUdevice device, CUstream stream),
           (address, size, device, stream))
TWIN_HOOKS(ALTERING, cuMemPrefetchAsync_v2,
           (CUdeviceptr address, size_t size, CUmemLocation place, unsigned flags, CUstream stream),
           (address, size, place, flags, stream))
TWIN_HOOKS(ALTERING_EACH, cuMemDiscardBatchAsync,
           (CUdeviceptr *addresses, size_t *sizes, size_t count, unsigned long long flags,
            CUstream stream),
           (addresses, sizes, count, flags, stream))
PLACING_BATCH(cuMemPrefetchBatchAsync)
PLACING_BATCH(cuMemDiscardAndPrefetchBatchAsync)
