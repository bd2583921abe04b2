#include "interpose/driver/huge.h"

#include "interpose/driver/populate.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

/* The driver's own is mapped into every context, whatever flags it was allocated with. */
enum { REGISTER_FLAGS = CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_PORTABLE };

bool huge_registering_pins(void)
{
    return current_device_attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED) &&
           !current_device_attribute(
               CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES);
}

/* Programs pass the pointer from cudaMallocHost straight to their kernels. */
bool huge_is_possible(void)
{
    return huge_registering_pins() && !current_device_attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) &&
           current_device_attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
}

CUresult huge_allocate(struct extent *extent)
{
    if (extent->flags & CU_MEMHOSTALLOC_WRITECOMBINED || extent->size < SIZE_HUGE_LEAST ||
        !huge_is_possible())
        return CUDA_ERROR_NOT_SUPPORTED;
    int saved_errno = errno;
    size_t size = roundup(extent->size, SIZE_PAGE);
    void *start = populate_new(size);
    CUresult result =
        start ? driver.cuMemHostRegister_v2(start, size, REGISTER_FLAGS) : CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS)
        extent->address = (uintptr_t)start;
    else if (start)
        munmap(start, size);
    errno = saved_errno;
    return result;
}

void huge_unmap(const struct extent *extent)
{
    munmap(host_pointer(extent->address), roundup(extent->size, SIZE_PAGE));
}

/* If the driver still thinks the pages pinned, their addresses must not be used again. */
CUresult huge_free(const struct extent *extent)
{
    CUresult result = driver.cuMemHostUnregister(host_pointer(extent->address));
    if (result == CUDA_SUCCESS)
        huge_unmap(extent);
    return result;
}
