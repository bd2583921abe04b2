/* Asking how much memory is free, and asking for too much. Both involve the neighbours' caches. */
#include "bench/hooked/groups.h"
#include "bench/hooked/neighbours.h"
#include "bench/hooked/timing.h"

static size_t total;

static void query(void)
{
    size_t available = 0;
    OK(cu.MemGetInfo(&available, &total));
}

static void allocate_too_much(void)
{
    CUdeviceptr block = 0;
    CHECK_EQUAL(cu.MemAlloc(&block, total / 10 * 9), CUDA_ERROR_OUT_OF_MEMORY);
}

/* An empty GPU could then have served the request, so its size alone does not rule it out. */
static CUdeviceptr hold_a_quarter(void)
{
    query();
    return allocate(ON_DEVICE, total / 4);
}

void time_beside_neighbours(void)
{
    neighbours_order(CREATE_CONTEXT);
    CUdeviceptr held = hold_a_quarter();
    neighbours_order(HOLD_A_BLOCK);
    time_row("cuMemGetInfo beside 8 idle processes", query);
    time_row("refused allocation beside 8 idle processes", allocate_too_much);
    neighbours_order(KEEP_A_CACHE);
    time_row("cuMemGetInfo beside 8 caching processes", query);
    time_row("refused allocation beside 8 caching processes", allocate_too_much);
    neighbours_end();
    OK(cu.MemFree(held));
}

void time_capacity(void)
{
    CUdeviceptr held = hold_a_quarter();
    time_row("cuMemGetInfo", query);
    time_row("refused allocation", allocate_too_much);
    OK(cu.MemFree(held));
}
