/* Stream-ordered memory, and the default pool that it comes from. */
#include "tests/contract/contract.h"

#define SIZE (64 * MIB)

static void set_threshold(uint64_t threshold)
{
    CUmemoryPool pool = NULL;
    OK(cu.DeviceGetDefaultMemPool(&pool, 0));
    OK(cu.MemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
}

static void check_pool_is_untouched(CUmemPool_attribute first_read)
{
    CUstream stream = gpu_stream();
    for (int round = 0; round < 2; round++) {
        cycle_in_stream(SIZE, stream);
        CHECK_EQUAL(pool_attribute(first_read), 0);
    }
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), 0);
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0);
}

CASE(stream_ordered_memory_has_a_threshold_of_zero)
{
    check_pool_is_untouched(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
}

CASE(stream_ordered_memory_is_not_reserved_after_a_synchronisation)
{
    check_pool_is_untouched(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
}

CASE(stream_ordered_memory_follows_the_programs_threshold)
{
    CUstream stream = gpu_stream();
    cycle_in_stream(2 * SIZE, stream);
    set_threshold(SIZE);
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0);
    cycle_in_stream(2 * SIZE, stream);
    available();
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), SIZE);
    OK(cu.DevicePrimaryCtxReset(0));
    gpu_use(0);
    cycle_in_stream(SIZE, gpu_stream());
    CHECK_EQUAL(pool_attribute(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), SIZE);
}

CASE(stream_ordered_memory_counts_as_free_after_a_synchronisation)
{
    CUstream stream = gpu_stream();
    CUdeviceptr live = 0;
    cycle_in_stream(SIZE, stream); /* the first has the driver set the pool up */
    size_t before = available();
    cycle_in_stream(SIZE, stream);
    CHECK_EQUAL(available(), before);
    OK(cu.MemAllocAsync(&live, SIZE, stream));
    cycle_in_stream(2 * SIZE, stream);
    CHECK_EQUAL(before - available(), SIZE);
}

CASE(stream_ordered_memory_serves_a_module_once_it_is_freed)
{
    CUstream stream = gpu_stream();
    CUdeviceptr block = 0;
    CUmodule module = NULL;
    OK(cu.MemAllocAsync(&block, 3 * SIZE, stream));
    fill_the_card();
    OK(cu.MemFreeAsync(block, stream) || cu.StreamSynchronize(stream));
    OK(cu.ModuleLoadData(&module, PTX_HEADER ".visible .global .b8 ballast[134217728];\n"));
}

CASE(stream_ordered_memory_outlives_a_reset)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, SIZE, NULL) || cu.CtxSynchronize());
    OK(cu.DevicePrimaryCtxReset(0));
    gpu_use(0);
    OK(cu.MemFreeAsync(block, NULL) || cu.CtxSynchronize());
}

static void *cycle_in_relaxed_mode(void *stream)
{
    OK(cu.CtxSetCurrent(primary));
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    OK(cu.ThreadExchangeStreamCaptureMode(&mode));
    cycle_in_stream(2 * SIZE, stream);
    return NULL;
}

CASE(stream_ordered_memory_leaves_a_capture_intact)
{
    CUstream streams[] = {gpu_stream(), gpu_stream()};
    CUgraph graph = NULL;
    CUdeviceptr block = 0;
    cycle_in_stream(SIZE, streams[0]);
    OK(cu.StreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cu.MemAllocAsync(&block, SIZE, streams[0]));
    thread_join(thread_start(cycle_in_relaxed_mode, streams[1]));
    available();
    OK(cu.StreamEndCapture(streams[0], &graph) || cu.GraphDestroy(graph));
}

CASE(stream_ordered_memory_may_come_from_a_pool_of_the_programs)
{
    CUmemoryPool pool = NULL;
    CUdeviceptr block = 0;
    uint64_t threshold = 1;
    CUstream stream = gpu_stream();
    OK(cu.MemPoolCreate(&pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE}));
    cycle_in_stream(SIZE, stream);
    size_t before = available();
    OK(cu.MemAllocFromPoolAsync(&block, SIZE, pool, stream));
    OK(cu.MemFreeAsync(block, stream) || cu.StreamSynchronize(stream));
    CHECK(available() + 4 * MIB >= before);
    OK(cu.MemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    CHECK_EQUAL(threshold, 0);
}
