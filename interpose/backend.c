#include "interpose/backend.h"

#include "interpose/huge.h"
#include "interpose/state.h"
#include "report/clock.h"
#include "report/log.h"

#include <inttypes.h>

static void count_call(struct stats *stats, uint64_t *calls, uint64_t start)
{
    uint64_t elapsed = clock_nanoseconds() - start;
    state_lock();
    ++*calls;
    stats->driver_nanoseconds += elapsed;
    state_unlock();
}

/* On failure the address is what the driver leaves in it. */
static CUresult call_allocate(unsigned heap, struct extent *extent)
{
    extent->huge = extent->huge && heap != DEVICE_HEAP && huge_allocate(heap, extent);
    if (extent->huge)
        return CUDA_SUCCESS;
    CUdeviceptr device = extent->address;
    void *host = host_pointer(extent->address);
    CUresult result = heap == DEVICE_HEAP ? driver.cuMemAlloc_v2(&device, extent->size)
                                          : driver.cuMemHostAlloc(&host, extent->size, heap);
    extent->address = heap == DEVICE_HEAP ? device : (uintptr_t)host;
    return result;
}

CUresult backend_allocate(struct account *account, unsigned heap, struct extent *extent)
{
    uint64_t start = clock_nanoseconds();
    CUresult result = call_allocate(heap, extent);
    if (!account)
        return result;
    count_call(&account->stats, &account->stats.driver_allocations, start);
    log_line(VERBOSITY_DEBUG, "%s: driver allocation of %zu bytes at %#" PRIx64 " returned %d",
             text_memory(account->device).chars, extent->size,
             result == CUDA_SUCCESS ? extent->address : 0, result);
    return result;
}

CUresult backend_forward_free(enum memory_kind kind, uint64_t address)
{
    return kind == MEMORY_DEVICE ? driver.cuMemFree_v2(address)
                                 : driver.cuMemFreeHost(host_pointer(address));
}

CUresult backend_free(struct account *account, struct extent extent)
{
    uint64_t start = clock_nanoseconds();
    CUresult result =
        extent.huge ? huge_free(extent) : backend_forward_free(account->kind, extent.address);
    count_call(&account->stats, &account->stats.driver_frees, start);
    log_line(VERBOSITY_DEBUG, "%s: driver free of %#" PRIx64 " returned %d",
             text_memory(account->device).chars, extent.address, result);
    return result;
}
