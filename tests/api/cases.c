/* gpupool.h, with the library preloaded. */
#include "include/gpupool.h"
#include "tests/contract/contract.h"

static struct gpupool_stats stats_of(int device)
{
    struct gpupool_stats stats;
    CHECK_EQUAL(gpupool_get_stats(device, &stats), 1);
    return stats;
}

CASE(the_statistics_track_the_calls)
{
    OK(cu.MemFree(allocate(ON_DEVICE, 4 * MIB)));
    allocate(ON_DEVICE, 3 * MIB);
    allocate(ON_HOST, 1000);
    struct gpupool_stats device = stats_of(0);
    CHECK(device.driver_nanoseconds > 0);
    device.driver_nanoseconds = 0;
    const struct gpupool_stats expected = {
        .allocations = 2,
        .hits = 1,
        .frees = 1,
        .driver_allocations = 1,
        .in_use_bytes = 3 * MIB,
        .held_bytes = 4 * MIB,
        .peak_in_use_bytes = 4 * MIB,
        .peak_held_bytes = 4 * MIB,
    };
    CHECK_EQUAL(memcmp(&device, &expected, sizeof device), 0);
    CHECK_EQUAL(stats_of(GPUPOOL_PINNED).in_use_bytes, 1000);
    for (int unused = -1000; unused <= 1000; unused++)
        CHECK(unused == 0 || unused == GPUPOOL_PINNED || stats_of(unused).allocations == 0);
}

CASE(a_kind_or_device_that_does_not_exist_has_no_statistics)
{
    struct gpupool_stats stats;
    allocate(ON_HOST, 1000);
    allocate(ON_DEVICE, 1000);
    for (int kind = -2; kind < 9; kind++) {
        for (int device = -100; device <= 100; device++) {
            CHECK(gpupool_get_kind_stats((enum gpupool_kind)kind, device, &stats));
            CHECK_EQUAL(stats.allocations, kind == GPUPOOL_KIND_PINNED ||
                                               (kind == GPUPOOL_KIND_DEVICE && device == 0));
        }
    }
}

CASE(another_release_of_the_header_gets_the_fields_that_both_know)
{
    void (*get)(int, void *, size_t) = NULL;
    uint64_t fields[64];
    allocate(ON_DEVICE, 1);
    CHECK(gpupool_find_("gpupool_export_stats", &get));
    memset(fields, 0xff, sizeof fields);
    get(0, fields, sizeof *fields);
    CHECK(fields[0] == 1 && fields[1] == UINT64_MAX);
    get(0, fields, sizeof fields);
    CHECK(fields[1] == 0 && fields[sizeof(struct gpupool_stats) / sizeof *fields] == UINT64_MAX);
}

CASE(a_trim_returns_the_cache_and_keeps_live_blocks)
{
    CUstream stream = gpu_stream();
    CUdeviceptr live = allocate(ON_DEVICE, 8 * MIB);
    fill(live, 7, 8 * MIB, stream);
    warm_up();
    OK(cu.CtxSetCurrent(NULL));
    CHECK_EQUAL(gpupool_trim(), 1);
    CUcontext current = primary;
    OK(cu.CtxGetCurrent(&current));
    CHECK(!current);
    OK(cu.CtxSetCurrent(primary));
    CHECK_EQUAL(stats_of(0).held_bytes, 8 * MIB);
    CHECK_EQUAL(stats_of(GPUPOOL_PINNED).held_bytes, 0);
    CHECK(stats_of(0).driver_frees > 0 && holds_only(live, 7, 8 * MIB, stream));
}

static void trim_in_callback(void *unused)
{
    (void)unused;
    gpupool_trim();
}

CASE(a_trim_in_a_callback_loses_no_memory)
{
    warm_up();
    uint64_t held = stats_of(0).held_bytes;
    OK(cu.LaunchHostFunc(NULL, trim_in_callback, NULL));
    OK(cu.CtxSynchronize());
    CHECK(held > 0 && stats_of(0).held_bytes == held);
}

CASE(a_trim_does_not_invalidate_a_capture)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    warm_up();
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    gpupool_trim();
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
    CHECK_EQUAL(stats_of(0).held_bytes, 0);
}

static void *churn(void *running)
{
    OK(cu.CtxSetCurrent(primary));
    for (int i = 0; i < 100; i++)
        warm_up();
    --*(_Atomic int *)running;
    return NULL;
}

CASE(any_thread_may_call_at_any_time)
{
    _Atomic int running = 2;
    pthread_t first = thread_start(churn, &running);
    pthread_t second = thread_start(churn, &running);
    for (int i = 0; running > 0; i++) {
        struct gpupool_stats stats = stats_of(0);
        CHECK(stats.in_use_bytes <= stats.held_bytes && stats.frees <= stats.allocations);
        CHECK(i % 100 ? gpupool_trim() : gpupool_report());
    }
    thread_join(first);
    thread_join(second);
    gpupool_trim();
    CHECK_EQUAL(stats_of(0).driver_frees, stats_of(0).driver_allocations);
}

static void *call_while_cancelled(void *returned)
{
    OK(pthread_cancel(pthread_self()));
    *(bool *)returned = gpupool_trim() && gpupool_report();
    return NULL;
}

CASE(no_function_is_a_cancellation_point)
{
    bool returned = false;
    warm_up();
    thread_join(thread_start(call_while_cancelled, &returned));
    CHECK(returned && stats_of(0).held_bytes == 0);
}

CASE(a_report_lists_the_live_blocks)
{
    CUdeviceptr block = allocate(ON_DEVICE, 3 * MIB);
    CHECK_EQUAL(gpupool_report(), 1);
    OK(cu.MemFree(block));
}
