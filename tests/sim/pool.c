/* Stream-ordered pools. What a pool keeps is charged to its device, but has no addresses. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

static struct CUmemPoolHandle_st {
    int device;
    uint64_t threshold;
    size_t used, most_reserved;
    size_t unseen; /* freed, but not yet known to be by a synchronisation */
    CUstream last_freed_in;
    size_t kept;
    CUmemoryPool next;
} defaults[SIM_DEVICES] = {{.device = 0}, {.device = 1}}, *created;

static CUmemoryPool _Atomic currents[SIM_DEVICES] = {&defaults[0], &defaults[1]};

static size_t reserved_by(CUmemoryPool pool)
{
    return pool->used + pool->unseen + pool->kept;
}

/* Returns how much of `size` the part did not have. */
static size_t release(CUmemoryPool pool, size_t *part, size_t size)
{
    size_t taken = MIN(*part, size);
    *part -= taken;
    if (taken > 0)
        sim_refund(pool->device, taken);
    return size - taken;
}

static void trim(CUmemoryPool pool, size_t most)
{
    if (reserved_by(pool) > most)
        release(pool, &pool->kept, reserved_by(pool) - most);
}

void sim_pool_take_back(const struct allocation *allocation)
{
    CUmemoryPool pool = allocation->pool;
    pool->used -= allocation->footprint;
    if (pool == &defaults[pool->device] && sim_charge(pool->device, allocation->footprint))
        pool->unseen += allocation->footprint;
}

void sim_pool_note_free(CUmemoryPool pool, CUstream stream)
{
    pool->last_freed_in = stream;
}

void sim_pool_synchronise(int device, CUstream stream)
{
    CUmemoryPool pool = &defaults[device];
    if (!stream || stream == pool->last_freed_in) {
        pool->kept += pool->unseen;
        pool->unseen = 0;
    }
    trim(pool, pool->threshold);
}

bool sim_pool_release_kept(int device)
{
    if (device >= SIM_DEVICES)
        return false;
    release(&defaults[device], &defaults[device].kept, SIZE_MAX);
    release(&defaults[device], &defaults[device].unseen, SIZE_MAX);
    return true;
}

EXPORT CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                        CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    if (sim_stream(stream)->capture)
        return sim_capture_allocation(stream, size, address);
    size_t footprint = roundup(size, size <= MIB ? 512 : 2 * MIB);
    release(pool, &pool->kept, release(pool, &pool->unseen, footprint));
    CUresult result = sim_allocate_for_program(STREAM_ORDERED, size, address);
    if (result != CUDA_SUCCESS)
        return result;
    sim_find(*address)->pool = pool;
    pool->used += footprint;
    pool->most_reserved = MAX(pool->most_reserved, reserved_by(pool));
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    return cuMemAllocFromPoolAsync(address, size,
                                   currents[sim_current() ? sim_current()->device : 0], stream);
}

EXPORT CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool)
{
    ENTER(NEEDS_INIT);
    currents[device] = pool;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type,
                                CUmemoryPool pool)
{
    (void)type;
    return cuDeviceSetMemPool(location->id, pool);
}

EXPORT CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    ENTER(NEEDS_INIT);
    if (currents[pool->device] == pool)
        currents[pool->device] = &defaults[pool->device];
    return CUDA_SUCCESS;
}

EXPORT CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    ENTER(NEEDS_INIT);
    *pool = &defaults[device];
    return CUDA_SUCCESS;
}

/* A pool's record lasts until exit: its blocks may outlive it, and no one has to destroy it. */
EXPORT CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    ENTER(NEEDS_INIT);
    *pool = calloc(1, sizeof **pool);
    (*pool)->device = properties->location.id;
    LL_PREPEND(created, *pool);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    ENTER(NEEDS_INIT);
    CUresult result = sim_check_unsafe_call();
    if (result == CUDA_SUCCESS)
        *(uint64_t *)value = attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD      ? pool->threshold
                             : attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT ? reserved_by(pool)
                             : attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH ? pool->most_reserved
                                                                              : pool->used;
    return result;
}

EXPORT CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    ENTER(NEEDS_INIT);
    CUresult result = sim_check_unsafe_call();
    if (result == CUDA_SUCCESS && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->threshold = *(uint64_t *)value;
    return result;
}

EXPORT CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t most)
{
    ENTER(NEEDS_INIT);
    CUresult result = sim_check_unsafe_call();
    if (result == CUDA_SUCCESS)
        trim(pool, most);
    return result;
}
