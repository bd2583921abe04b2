/* Stream-ordered blocks are counted rightly, although the driver is seldom asked about them. */
#include "include/gpupool.h"
#include "tests/reclaim/reclaim.h"

/* A whole chunk of the real driver's pool. */
#define SIZE (32 * MIB)

/* Enough for gpupool to trust what it knows of the pool. */
enum { ROUNDS = 100 };

static struct gpupool_stats stats(void)
{
    struct gpupool_stats stats;
    CHECK(gpupool_get_kind_stats(GPUPOOL_KIND_STREAM_ORDERED, 0, &stats));
    return stats;
}

static CUstream settled_stream(void)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    CUstream stream = gpu_stream();
    for (int round = 0; round < ROUNDS; round++)
        cycle_in_stream(SIZE, stream);
    return stream;
}

static CUmemoryPool own_pool(void)
{
    CUmemoryPool pool = NULL;
    OK(cu.MemPoolCreate(&pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE}));
    return pool;
}

CASE(a_stream_ordered_loop_seldom_asks_the_driver)
{
    skip_on_a_real_gpu();
    CUstream stream = settled_stream();
    size_t before = calls_of("cuPointerGetAttributes") + calls_of("cuMemPoolGetAttribute");
    for (int round = 0; round < ROUNDS; round++)
        cycle_in_stream(SIZE, stream);
    size_t after = calls_of("cuPointerGetAttributes") + calls_of("cuMemPoolGetAttribute");
    CHECK(after - before < ROUNDS / 5);
    CHECK(stats().hits == 2 * ROUNDS - 1 && stats().frees == 2 * ROUNDS);
}

static void make_pair(size_t size, CUstream stream)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, size, stream) || cu.MemFreeAsync(block, stream));
}

/* How many of the allocations had to ask for their pool, in a loop over new streams. */
static size_t questions_of_streams(int count)
{
    CUstream streams[16];
    for (int i = 0; i < count; i++)
        streams[i] = gpu_stream();
    size_t before = calls_of("cuPointerGetAttributes");
    for (int turn = 0; turn < count * ROUNDS; turn++)
        make_pair(4 * KIB, streams[turn % count]);
    return calls_of("cuPointerGetAttributes") - before;
}

CASE(a_thread_asks_once_for_the_pool_of_each_of_eight_streams)
{
    CHECK_EQUAL(questions_of_streams(8), 8);
}

CASE(a_thread_with_more_streams_still_knows_most_of_their_pools)
{
    CHECK(questions_of_streams(9) < 9 * ROUNDS / 2);
    CHECK(questions_of_streams(2) < 10);
}

/* With no synchronisation the pool has the large block still, which is more than may be kept. */
CASE(the_threshold_of_an_oversized_pool_does_not_follow_each_block)
{
    enum { LIVE = 16 };
    CUstream stream = settled_stream();
    CUdeviceptr live[LIVE] = {0};
    uint64_t seed = 1;
    make_pair(6 * SIZE, stream);
    size_t before = calls_of("cuMemPoolSetAttribute");
    for (int round = 0; round < ROUNDS; round++) {
        CUdeviceptr *block = &live[random_below(&seed, LIVE)];
        OK(*block ? cu.MemFreeAsync(*block, stream) : CUDA_SUCCESS);
        OK(cu.MemAllocAsync(block, 1 + random_below(&seed, MIB), stream));
        make_pair(4 * MIB, stream);
    }
    CHECK(calls_of("cuMemPoolSetAttribute") - before < ROUNDS / 10);
    OK(cu.CtxSynchronize());
    CHECK(stats().held_bytes - stats().in_use_bytes <= 2 * SIZE);
}

CASE(the_threshold_of_an_oversized_pool_rises_with_what_is_in_use)
{
    skip_on_a_real_gpu(); /* which trims by whole chunks */
    CUstream stream = settled_stream();
    size_t before = vacant() + SIZE;
    CUdeviceptr block = 0;
    make_pair(7 * SIZE, stream);
    for (size_t used = 0; used < 3 * SIZE; used += 4 * MIB)
        OK(cu.MemAllocAsync(&block, 4 * MIB, stream));
    OK(cu.CtxSynchronize());
    CHECK(before - vacant() > 4 * SIZE);
}

CASE(a_settled_pool_is_seen_to_grow_for_a_larger_block)
{
    CUstream stream = settled_stream();
    cycle_in_stream(2 * SIZE, stream);
    CHECK(stats().driver_allocations == 2 && stats().held_bytes >= 2 * SIZE);
}

/* What is freed behind a kernel cannot serve another stream, so the pool needs two blocks. */
CASE(a_settled_pool_is_seen_to_grow_although_it_has_free_bytes)
{
    CUstream stream = settled_stream();
    struct hold hold = hold_prepare();
    for (int round = 0; round < ROUNDS && stats().held_bytes < 2 * SIZE; round++) {
        hold_until_released(&hold);
        make_pair(SIZE, hold.stream);
        make_pair(SIZE, stream);
        hold_release(&hold);
        OK(cu.CtxSynchronize());
    }
    CHECK_EQUAL(stats().held_bytes, 2 * SIZE);
}

static void check_current_pool_is_followed(CUresult (*make_current)(CUmemoryPool))
{
    CUstream stream = settled_stream();
    CUmemoryPool pool = own_pool();
    cycle_in_stream(SIZE, stream);
    OK(make_current(pool));
    cycle_in_stream(SIZE, stream);
    CHECK_EQUAL(stats().allocations, ROUNDS + 1);
    OK(cu.MemPoolDestroy(pool));
    cycle_in_stream(SIZE, stream);
    CHECK_EQUAL(stats().allocations, ROUNDS + 2);
}

static CUresult set_devices_pool(CUmemoryPool pool)
{
    return cu.DeviceSetMemPool(0, pool);
}

static CUresult set_locations_pool(CUmemoryPool pool)
{
    __typeof__(cuMemSetMemPool) *set = driver_symbol("cuMemSetMemPool");
    if (!set)
        check_skip("the driver is older than CUDA 13");
    return set(&(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ALLOCATION_TYPE_PINNED,
               pool);
}

CASE(a_pool_that_is_made_current_for_the_device_is_not_counted)
{
    check_current_pool_is_followed(set_devices_pool);
}

CASE(a_pool_that_is_made_current_for_the_location_is_not_counted)
{
    check_current_pool_is_followed(set_locations_pool);
}

CASE(a_named_pool_is_not_taken_for_the_current_one)
{
    CUstream stream = settled_stream();
    CUmemoryPool pool = own_pool();
    CUdeviceptr block = 0;
    for (int round = 0; round < ROUNDS; round++) {
        OK(cu.MemAllocFromPoolAsync(&block, SIZE, pool, stream) || cu.MemFreeAsync(block, stream));
        cycle_in_stream(SIZE, stream);
    }
    CHECK_EQUAL(stats().allocations, 2 * ROUNDS);
}

CASE(a_settled_pool_is_left_alone_once_the_program_manages_it)
{
    CUstream stream = settled_stream();
    pool_attribute(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
    cycle_in_stream(SIZE, stream);
    CHECK(stats().allocations == ROUNDS && stats().held_bytes == 0);
}

CASE(a_captured_allocation_in_a_settled_stream_is_no_block)
{
    CUstream stream = settled_stream();
    CUdeviceptr block = 0;
    CUgraph graph = NULL;
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.MemAllocAsync(&block, SIZE, stream));
    OK(cu.StreamEndCapture(stream, &graph) || cu.GraphDestroy(graph));
    cycle_in_stream(SIZE, stream);
    CHECK(stats().allocations == ROUNDS + 1 && stats().in_use_bytes == 0);
}

CASE(a_stream_ordered_block_stays_in_use_across_a_reset)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, SIZE, NULL) || cu.CtxSynchronize());
    OK(cu.DevicePrimaryCtxReset(0));
    gpu_use(0);
    CHECK_EQUAL(stats().in_use_bytes, SIZE);
    OK(cu.MemFreeAsync(block, NULL));
    CHECK(stats().in_use_bytes == 0 && stats().frees == 1);
    /* No context of gpupool's is left through which a neighbour could get the memory. */
    CHECK_EQUAL(stats().held_bytes, 0);
}

static void *cycle_small_blocks(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    CUstream stream = gpu_stream();
    for (int round = 0; round < ROUNDS; round++)
        cycle_in_stream(4 * KIB, stream);
    return unused;
}

/* The driver may hand an address to one thread before another's free of it has been recorded. */
CASE(threads_that_reuse_each_others_stream_ordered_blocks_are_all_counted)
{
    enum { THREADS = 8 };
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = thread_start(cycle_small_blocks, NULL);
    for (int i = 0; i < THREADS; i++)
        thread_join(threads[i]);
    CHECK(stats().allocations == THREADS * ROUNDS && stats().frees == THREADS * ROUNDS);
    CHECK_EQUAL(stats().in_use_bytes, 0);
}
