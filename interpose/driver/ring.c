#include "interpose/driver/ring.h"

#include "interpose/driver/huge.h"
#include "interpose/driver/marker.h"

#include <sys/mman.h>

static struct extent extent_of_slots(const struct ring *ring)
{
    return (struct extent){.address = (uintptr_t)ring->slots, .size = RING_SIZE};
}

static void destroy_events(const struct ring *ring)
{
    for (size_t i = 0; i < RING_EVENT_COUNT; i++)
        if (ring->events[i])
            driver.cuEventDestroy_v2(ring->events[i]);
}

/* The slots come last, because giving them back would wait for the program's kernels. */
CUresult ring_open(void *ring)
{
    struct ring made = {0};
    struct extent extent = extent_of_slots(&made);
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < RING_EVENT_COUNT; i++)
        result = result ?: marker_create_event(&made.events[i]);
    result = result ?: huge_allocate(&extent);
    if (result != CUDA_SUCCESS) {
        destroy_events(&made);
        return result;
    }
    /* A child that a signal handler forks in mid-copy had better fault than write to the slots. */
    made.slots = host_pointer(extent.address);
    madvise(made.slots, RING_SIZE, MADV_DONTFORK);
    *(struct ring *)ring = made;
    return CUDA_SUCCESS;
}

CUresult ring_close(void *ring)
{
    struct extent extent = extent_of_slots(ring);
    CUresult result = huge_free(&extent);
    if (result == CUDA_SUCCESS) {
        destroy_events(ring);
        *(struct ring *)ring = (struct ring){0};
    }
    return result;
}

void ring_forget(struct ring *ring)
{
    struct extent extent = extent_of_slots(ring);
    if (ring->slots)
        huge_unmap(&extent);
    *ring = (struct ring){0};
}
