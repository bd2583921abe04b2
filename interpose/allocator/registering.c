#include "interpose/allocator/registering.h"

#include "interpose/allocator/query.h"
#include "interpose/allocator/track_unpooled.h"
#include "interpose/checks/misuse.h"
#include "interpose/driver/huge.h"
#include "interpose/driver/populate.h"
#include "interpose/reclaim/oom.h"
#include "report/record/profile.h"

#include <errno.h>
#include <unistd.h>

/* With any other flag the memory is a device's, or must not be written. */
enum { PLAIN_FLAGS = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP };

/* The driver refuses memory that it knows, and populating managed memory would move it. */
static bool is_the_drivers(void *start)
{
    unsigned type = 0;
    return driver.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        (uintptr_t)start) != CUDA_ERROR_INVALID_VALUE;
}

/* The driver may refuse a range that cannot fit, where populating it would end the process. */
static bool could_fit(size_t size)
{
    return size / (size_t)getpagesize() < (size_t)sysconf(_SC_PHYS_PAGES);
}

CUresult registering_begin(void *start, size_t size, unsigned flags, const struct site *site)
{
    if (query_is_registered_by_pool((uintptr_t)start))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t began = profile_clock();
    int saved_errno = errno;
    if (settings.pooling && settings.pinned.huge_pages && !(flags & ~(unsigned)PLAIN_FLAGS) &&
        size >= POPULATE_LEAST_SIZE && could_fit(size) && huge_registering_pins() &&
        !is_the_drivers(start))
        populate_untouched(start, size);
    errno = saved_errno;
    CUresult result = RETRY_ON_OOM_IN(MEMORY_PINNED, CU_DEVICE_INVALID,
                                      driver.cuMemHostRegister_v2(start, size, flags));
    if (result != CUDA_SUCCESS)
        return result;
    track_allocation((struct tracked){.name = (uintptr_t)start,
                                      .size = size,
                                      .memory = {.kind = MEMORY_REGISTERED, .device = 0},
                                      .nanoseconds = profile_clock() - began},
                     site);
    return result;
}

CUresult registering_end(void *start, const struct site *site)
{
    uint64_t address = (uintptr_t)start;
    uint64_t last_serial = state_last_serial();
    CUresult result = query_is_registered_by_pool(address)
                          ? CUDA_ERROR_INVALID_VALUE
                          : track_free(address, last_serial, driver.cuMemHostUnregister(start));
    return misuse_if_refused(result, "cudaHostUnregister", address, site);
}
