/* How the cache goes back to the driver: beside kernels, without the usual means, or not at all. */
#include "include/gpupool.h"
#include "tests/contract/contract.h"

#include <stdlib.h>
#include <unistd.h>

static void await_cache_within(enum kind kind, size_t limit)
{
    for (int i = 0; i < 3000 && cached(kind) > limit; i++)
        usleep(1000);
    CHECK(cached(kind) <= limit);
}

static void cache_blocks(enum kind kind, int count)
{
    CUdeviceptr blocks[16];
    for (int i = 0; i < count; i++)
        blocks[i] = allocate(kind, 4 * MIB);
    for (int i = 0; i < count; i++)
        OK(try_free(kind, blocks[i]));
}

CASE(an_idle_release_does_not_wait_for_a_kernel)
{
    use_settings("GPUPOOL_IDLE_RELEASE=200ms");
    struct hold hold = hold_prepare();
    cache_blocks(ON_HOST, 2);
    cache_blocks(ON_DEVICE, 2);
    hold_until_released(&hold);
    await_cache_within(ON_DEVICE, 0);
    CHECK(cached(ON_HOST) >= 8 * MIB);
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
    await_cache_within(ON_HOST, 2 * MIB);
}

static _Atomic bool keeps_busy = true;

/* Each kernel is launched before the last has ended. */
static void *keep_busy(void *data)
{
    const struct hold *holds = data;
    OK(cu.CtxSetCurrent(primary));
    for (int i = 0; keeps_busy; i = !i) {
        hold_until_released(&holds[!i]);
        usleep(5000);
        hold_release(&holds[i]);
    }
    return NULL;
}

static void check_limit_on_a_busy_gpu(enum kind kind)
{
    struct hold holds[] = {hold_prepare(), hold_prepare()};
    hold_until_released(&holds[0]);
    pthread_t thread = thread_start(keep_busy, holds);
    cache_blocks(kind, 16);
    CHECK(cached(kind) <= 16 * MIB + 4 * MIB);
    keeps_busy = false;
    thread_join(thread);
    hold_release(&holds[0]);
    hold_release(&holds[1]);
}

CASE(the_pinned_limit_holds_on_a_gpu_that_is_never_idle)
{
    use_settings("GPUPOOL_PINNED_CACHE_LIMIT=16M");
    check_limit_on_a_busy_gpu(ON_HOST);
}

CASE(the_limit_holds_without_stream_ordered_memory)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=16M SIM_NO_MEMORY_POOLS=1");
    check_limit_on_a_busy_gpu(ON_DEVICE);
}

CASE(a_refused_free_in_stream_order_falls_back)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=8M SIM_FAIL=cuMemFreeAsync,801,1");
    size_t before = 0;
    size_t after = 0;
    cache_blocks(ON_DEVICE, 1);
    OK(cu.MemGetInfo(&before, NULL));
    cache_blocks(ON_DEVICE, 8);
    CHECK_EQUAL(cached(ON_DEVICE), 8 * MIB);
    OK(cu.MemGetInfo(&after, NULL));
    CHECK_EQUAL(after, before);
}

CASE(a_refused_release_stays_in_the_cache)
{
    use_settings("SIM_FAIL=cuMemFreeHost,999,1");
    CUdeviceptr block = allocate(ON_HOST, 4 * MIB);
    OK(try_free(ON_HOST, block));
    gpupool_trim();
    CHECK_EQUAL(cached(ON_HOST), 4 * MIB);
    CHECK_EQUAL(allocate(ON_HOST, 4 * MIB), block);
}

CASE(a_refused_free_leaves_a_segment_as_it_was)
{
    use_settings("GPUPOOL_DEVICE_ARENA=8M GPUPOOL_DEVICE_CACHE_LIMIT=0");
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    CUdeviceptr arena = allocate(ON_DEVICE, 8 * MIB);
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK_EQUAL(cu.MemFree(arena), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CHECK_EQUAL(cu.StreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    OK(cu.MemFree(arena));
    CHECK_EQUAL(cached(ON_DEVICE), 8 * MIB);
}

/* The stream reaches the frees only after the calls have returned. */
static void free_carved_blocks_in_stream_order(void)
{
    enum { COUNT = 40 };
    struct hold hold = hold_prepare();
    CUdeviceptr blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = allocate(ON_DEVICE, MIB);
    hold_until_released(&hold);
    for (int i = 0; i < COUNT; i++)
        OK(cu.MemFreeAsync(blocks[i], hold.stream));
    hold_release(&hold);
}

CASE(carved_blocks_freed_in_stream_order_are_trimmed)
{
    use_settings("GPUPOOL_DEVICE_SPLIT=on GPUPOOL_DEVICE_CACHE_LIMIT=8M");
    free_carved_blocks_in_stream_order();
    await_cache_within(ON_DEVICE, 8 * MIB);
}

CASE(carved_blocks_freed_in_stream_order_go_when_idle)
{
    use_settings("GPUPOOL_DEVICE_SPLIT=on GPUPOOL_IDLE_RELEASE=20ms");
    free_carved_blocks_in_stream_order();
    await_cache_within(ON_DEVICE, 0);
}

CASE(a_block_that_arrives_after_an_idle_release_goes_too)
{
    use_settings("GPUPOOL_DEVICE_SPLIT=on GPUPOOL_IDLE_RELEASE=20ms");
    struct hold hold = hold_prepare();
    CUdeviceptr block = allocate(ON_DEVICE, 4096);
    hold_until_released(&hold);
    OK(cu.MemFreeAsync(block, hold.stream));
    usleep(200000);
    hold_release(&hold);
    await_cache_within(ON_DEVICE, 0);
}

CASE(a_segment_goes_once_its_blocks_from_before_a_fork_are_freed)
{
    CUdeviceptr blocks[] = {allocate(ON_HOST, 1000), allocate(ON_HOST, 1000)};
    fork_and_join();
    OK(try_free(ON_HOST, blocks[0]));
    CUdeviceptr later = allocate(ON_HOST, 1000);
    CHECK(later != blocks[0]);
    OK(try_free(ON_HOST, later));
    CHECK_EQUAL(allocate(ON_HOST, 1000), later);
    OK(try_free(ON_HOST, later));
    OK(try_free(ON_HOST, blocks[1]));
    gpupool_trim();
    CHECK_EQUAL(cached(ON_HOST), 0);
}

CASE(a_program_that_exports_slack_gets_exact_fits)
{
    CUipcMemHandle handle;
    CUdeviceptr large[] = {allocate(ON_DEVICE, 12 * MIB), allocate(ON_DEVICE, 12 * MIB)};
    OK(cu.MemFree(large[0]) || cu.MemFree(large[1]));
    OK(cu.IpcGetMemHandle(&handle, allocate(ON_DEVICE, 8 * MIB)));
    CUdeviceptr next = allocate(ON_DEVICE, 8 * MIB);
    CHECK(next != large[0] && next != large[1]);
}

static void *miss_soon(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    usleep(25000);
    allocate(ON_DEVICE, 2 * MIB);
    return unused;
}

/* The pool's first two tries to open its stream fail, and the third overtakes the free's query. */
CASE(a_free_waits_though_the_stream_opens_meanwhile)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=8M SIM_FAIL=cuStreamCreateWithPriority,2,2 "
                 "SIM_SLOW=cuEventQuery");
    struct hold hold = hold_prepare();
    CUdeviceptr first = allocate(ON_DEVICE, 8 * MIB);
    gpu_stream();
    CUdeviceptr second = allocate(ON_DEVICE, 8 * MIB);
    OK(cu.MemFree(first));
    for (int i = 0; i < 4; i++)
        hold_briefly(&hold);
    pthread_t thread = thread_start(miss_soon, NULL);
    OK(cu.MemFree(second));
    OK(cu.StreamQuery(hold.stream));
    thread_join(thread);
}

/* Releasing pinned memory could catch a kernel that another thread is just launching. */
CASE(running_out_of_device_memory_leaves_pinned_memory_alone)
{
    CUdeviceptr block = 0;
    cache_blocks(ON_HOST, 1);
    CHECK_EQUAL(cu.MemAllocAsync(&block, 2 * GIB, NULL), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_EQUAL(cached(ON_HOST), 4 * MIB);
}

CASE(a_call_that_cannot_make_the_threads_stream_is_repeated)
{
    use_settings("SIM_FAIL=cuMemsetD8Async,2,2");
    CUdeviceptr block = allocate(ON_DEVICE, 1024);
    cache_blocks(ON_DEVICE, 1);
    for (int i = 0; i < 2; i++)
        OK(cu.MemsetD8Async(block, 0, 1000, CU_STREAM_PER_THREAD));
    CHECK_EQUAL(cached(ON_DEVICE), 0);
}
