/* Stream-ordered pairs with no synchronisation between them, on which gpupool can save nothing. */
#include "bench/hooked/groups.h"
#include "bench/hooked/threads.h"
#include "bench/hooked/timing.h"

#include <stdio.h>

enum { PAIR_SIZE = 4096, LIVE_COUNT = 64 };

static CUstream stream;
static CUmemoryPool created_pool; /* NULL while the default pool is timed */
static CUdeviceptr live[LIVE_COUNT];
static uint64_t seed;

static CUdeviceptr allocate_in(CUstream queue, size_t size)
{
    CUdeviceptr block = 0;
    OK(created_pool ? cu.MemAllocFromPoolAsync(&block, size, created_pool, queue)
                    : cu.MemAllocAsync(&block, size, queue));
    return block;
}

static void make_pair_in(CUstream queue)
{
    OK(cu.MemFreeAsync(allocate_in(queue, PAIR_SIZE), queue));
}

static void make_pair(void)
{
    make_pair_in(stream);
}

/* From 256 B to 1 MiB, with as many sizes in each power of two. */
static CUdeviceptr allocate_any_size(void)
{
    size_t least = (size_t)256 << random_below(&seed, 12);
    return allocate_in(stream, least + random_below(&seed, least));
}

static void replace_a_block(void)
{
    CUdeviceptr *block = &live[random_below(&seed, LIVE_COUNT)];
    OK(cu.MemFreeAsync(*block, stream));
    *block = allocate_any_size();
}

static void time_mixed_sizes(const char *name)
{
    seed = 1;
    for (int i = 0; i < LIVE_COUNT; i++)
        live[i] = allocate_any_size();
    time_row(name, replace_a_block);
    for (int i = 0; i < LIVE_COUNT; i++)
        OK(cu.MemFreeAsync(live[i], stream));
}

static const char *name_of(const char *pattern, const char *pool_name)
{
    static char name[128];
    snprintf(name, sizeof name, "stream-ordered %s, %s", pattern, pool_name);
    return name;
}

/* The pool is left empty, because the driver's time depends on how its memory is divided. */
static void time_pool(CUmemoryPool pool, const char *pool_name)
{
    CUdeviceptr held = allocate_in(stream, PAIR_SIZE);
    time_row(name_of("pair", pool_name), make_pair);
    time_mixed_sizes(name_of("mixed sizes", pool_name));
    OK(cu.StreamSynchronize(stream));
    time_in_threads(name_of("pair in 16 threads", pool_name), make_pair_in);
    OK(cu.MemFreeAsync(held, stream));
    OK(cu.CtxSynchronize());
    OK(cu.MemPoolTrimTo(pool, 0));
}

static void raise_threshold(CUmemoryPool pool)
{
    OK(cu.MemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX}));
}

void time_stream_ordered(void)
{
    CUmemoryPool default_pool = NULL;
    stream = gpu_stream();
    OK(cu.DeviceGetDefaultMemPool(&default_pool, 0));
    time_pool(default_pool, "default pool");
    raise_threshold(default_pool);
    time_pool(default_pool, "threshold set");

    OK(cu.MemPoolCreate(&created_pool,
                        &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                          .location.type = CU_MEM_LOCATION_TYPE_DEVICE}));
    raise_threshold(created_pool);
    time_pool(created_pool, "created pool");
    OK(cu.StreamDestroy(stream));
}
