#include "interpose/driver/huge.h"

#include "base/thread.h"
#include "pool/size_class.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>

/* Most of the time goes on the kernel's clearing of pages, which threads can share. */
enum { HELPER_LIMIT = 3, BYTES_FOR_A_HELPER = 16 << 20 };

struct clearing {
    volatile char *start;
    size_t size;
    _Atomic size_t next;
};

static void *touch_pages(void *data)
{
    struct clearing *clearing = data;
    for (size_t at = 0; (at = atomic_fetch_add(&clearing->next, SIZE_PAGE)) < clearing->size;)
        clearing->start[at] = 0;
    return NULL;
}

static size_t helpers_for(size_t size)
{
    cpu_set_t cpus;
    size_t others = sched_getaffinity(0, sizeof cpus, &cpus) ? 0 : (size_t)CPU_COUNT(&cpus) - 1;
    return MIN(MIN(others, HELPER_LIMIT), size / BYTES_FOR_A_HELPER);
}

static void populate(void *start, size_t size)
{
    struct clearing clearing = {.start = start, .size = size};
    pthread_t helpers[HELPER_LIMIT];
    size_t wanted = helpers_for(size);
    size_t count = 0;
    while (count < wanted && thread_start_own(touch_pages, &clearing, &helpers[count]))
        count++;
    touch_pages(&clearing);
    while (count > 0)
        thread_await(helpers[--count]);
}

static void *map_aligned(size_t size)
{
    char *room =
        mmap(NULL, size + SIZE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)room % SIZE_PAGE;
    if (lead > 0)
        munmap(room, lead);
    munmap(room + lead + size, SIZE_PAGE - lead);
    return room + lead;
}

void huge_unmap(uint64_t address, size_t size)
{
    munmap(host_pointer(address), roundup(size, SIZE_PAGE));
}

/* After a fork, copy-on-write could leave the parent with other pages than the GPU has. */
static bool pin(void *start, size_t size, unsigned flags)
{
    if (madvise(start, size, MADV_HUGEPAGE) != 0 || madvise(start, size, MADV_DONTFORK) != 0)
        return false;
    populate(start, size);
    flags = CU_MEMHOSTREGISTER_DEVICEMAP |
            (flags & CU_MEMHOSTALLOC_PORTABLE ? CU_MEMHOSTREGISTER_PORTABLE : 0U);
    return driver.cuMemHostRegister_v2(start, size, flags) == CUDA_SUCCESS;
}

CUresult huge_allocate(uint64_t *address, size_t size, unsigned flags)
{
    /* Programs pass the pointer from cudaMallocHost straight to their kernels. */
    if ((flags & CU_MEMHOSTALLOC_WRITECOMBINED) || size_is_small(size) ||
        !current_device_attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM))
        return CUDA_ERROR_NOT_SUPPORTED;
    int saved_errno = errno;
    size = roundup(size, SIZE_PAGE);
    void *start = map_aligned(size);
    bool pinned = start && pin(start, size, flags);
    if (pinned)
        *address = (uintptr_t)start;
    else if (start)
        munmap(start, size);
    errno = saved_errno;
    return pinned ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* If the driver still thinks the pages pinned, their addresses must not be used again. */
CUresult huge_free(uint64_t address, size_t size)
{
    CUresult result = driver.cuMemHostUnregister(host_pointer(address));
    if (result == CUDA_SUCCESS)
        huge_unmap(address, size);
    return result;
}
