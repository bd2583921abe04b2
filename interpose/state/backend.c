#include "interpose/state/backend.h"

#include "base/clock.h"
#include "interpose/driver/huge.h"
#include "interpose/state/state.h"
#include "report/log.h"

#include <inttypes.h>

static void count_calls(struct stats *stats, uint64_t *calls, unsigned count, uint64_t start)
{
    uint64_t elapsed = clock_nanoseconds() - start;
    state_lock();
    *calls += count;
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
    count_calls(&account->stats, &account->stats.driver_allocations, 1, start);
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

static CUresult note_free(struct account *account, uint64_t address, uint64_t start,
                          CUresult result)
{
    count_calls(&account->stats, &account->stats.driver_frees, 1, start);
    log_line(VERBOSITY_DEBUG, "%s: driver free of %#" PRIx64 " returned %d",
             text_memory(account->device).chars, address, result);
    return result;
}

CUresult backend_free(struct account *account, struct extent extent)
{
    uint64_t start = clock_nanoseconds();
    return note_free(account, extent.address, start,
                     extent.huge ? huge_free(extent)
                                 : backend_forward_free(account->kind, extent.address));
}

CUresult backend_free_in_stream(struct account *account, struct extent extent, CUstream stream)
{
    uint64_t start = clock_nanoseconds();
    return note_free(account, extent.address, start, driver.cuMemFreeAsync(extent.address, stream));
}

void backend_finish_frees(struct account *account, CUstream stream)
{
    uint64_t start = clock_nanoseconds();
    driver.cuStreamSynchronize(stream);
    count_calls(&account->stats, &account->stats.driver_frees, 0, start);
}
