/* Allocating and freeing while a graph is being captured. */
#include "tests/contract/contract.h"

#include <stdlib.h>
#include <unistd.h>

#define GLOBAL CU_STREAM_CAPTURE_MODE_GLOBAL
#define THREAD_LOCAL CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
#define RELAXED CU_STREAM_CAPTURE_MODE_RELAXED

struct attempt {
    const struct shape *shape;
    CUdeviceptr block; /* to free; 0 to allocate one */
    CUresult result;
};

static void *attempt_call(void *argument)
{
    struct attempt *attempt = argument;
    const struct shape *shape = attempt->shape;
    OK(cu.CtxSetCurrent(primary));
    attempt->result = attempt->block ? try_free(shape->kind, attempt->block)
                                     : try_allocate(shape->kind, &attempt->block, shape->size);
    return NULL;
}

/* Ends the capture of a fill of `target` with ones, and checks that the graph does just that. */
static void check_capture_works(CUstream stream, CUdeviceptr target)
{
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    OK(cu.MemsetD8Async(target, 1, 64, stream));
    OK(cu.StreamEndCapture(stream, &graph));
    fill(target, 0, 64, stream);
    OK(cu.GraphInstantiateWithFlags(&executable, graph, 0));
    OK(cu.GraphLaunch(executable, stream));
    CHECK(holds_only(target, 1, 64, stream));
    OK(cu.GraphExecDestroy(executable));
    OK(cu.GraphDestroy(graph));
}

static void check_attempt(struct attempt attempt, CUstreamCaptureMode mode, bool from_other_thread,
                          bool allowed)
{
    CUstream stream = gpu_stream();
    CUdeviceptr target = allocate(ON_DEVICE, 64);
    CUdeviceptr to_free = attempt.block;
    warm_up();

    OK(cu.StreamBeginCapture(stream, mode));
    if (from_other_thread)
        thread_join(thread_start(attempt_call, &attempt));
    else
        attempt_call(&attempt);

    CUgraph graph = NULL;
    CHECK_EQUAL(attempt.result, allowed ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (allowed)
        check_capture_works(stream, target);
    else
        CHECK_EQUAL(cu.StreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

    if (to_free)
        CHECK_EQUAL(is_known(to_free), !allowed);
    if (to_free ? !allowed : allowed)
        OK(try_free(attempt.shape->kind, attempt.block));
}

static void check_mode(CUstreamCaptureMode mode, bool from_other_thread, bool allowed)
{
    FOR_EACH_SHAPE (shape) {
        check_attempt((struct attempt){.shape = shape}, mode, from_other_thread, allowed);
        check_attempt((struct attempt){.shape = shape, .block = allocate_recycled(shape)}, mode,
                      from_other_thread, allowed);
    }
}

CASE(global_capture_forbids_its_own_thread)
{
    check_mode(GLOBAL, false, false);
}

CASE(global_capture_forbids_other_threads)
{
    check_mode(GLOBAL, true, false);
}

CASE(thread_local_capture_forbids_its_own_thread)
{
    check_mode(THREAD_LOCAL, false, false);
}

CASE(thread_local_capture_survives_other_threads)
{
    check_mode(THREAD_LOCAL, true, true);
}

CASE(relaxed_capture_survives_its_own_thread)
{
    check_mode(RELAXED, false, true);
}

CASE(relaxed_capture_survives_other_threads)
{
    check_mode(RELAXED, true, true);
}

CASE(free_beside_a_capture_still_waits)
{
    struct hold hold = hold_prepare();
    CUstream stream = gpu_stream();
    CUdeviceptr target = allocate(ON_DEVICE, 64);
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = allocate_recycled(shape);
        hold_briefly(&hold);
        OK(cu.StreamBeginCapture(stream, RELAXED));
        OK(try_free(shape->kind, block));
        CHECK(hold_has_ended(&hold));
        check_capture_works(stream, target);
    }
}

CASE(capture_begun_during_a_free_survives)
{
    struct hold hold = hold_prepare();
    CUstream stream = gpu_stream();
    CUdeviceptr target = allocate(ON_DEVICE, 64);
    FOR_EACH_SHAPE (shape) {
        struct attempt attempt = {.shape = shape, .block = allocate_recycled(shape)};
        hold_briefly(&hold);
        pthread_t thread = thread_start(attempt_call, &attempt);
        usleep(20000);
        OK(cu.StreamBeginCapture(stream, THREAD_LOCAL));
        thread_join(thread);
        OK(attempt.result);
        check_capture_works(stream, target);
    }
}

static void *churn(void *stop)
{
    OK(cu.CtxSetCurrent(primary));
    /* The driver's lock is unfair: without a pause the other thread would starve. */
    for (; !*(_Atomic bool *)stop; usleep(50))
        warm_up();
    return NULL;
}

CASE(captures_survive_a_stream_of_frees)
{
    _Atomic bool stop = false;
    CUstream stream = gpu_stream();
    CUdeviceptr target = allocate(ON_DEVICE, 64);
    pthread_t thread = thread_start(churn, &stop);
    for (int i = 0; i < 50; i++) {
        OK(cu.StreamBeginCapture(stream, i % 2 ? THREAD_LOCAL : RELAXED));
        check_capture_works(stream, target);
    }
    stop = true;
    thread_join(thread);
}

/* The capture is on a blocking stream, which any use of the default stream would invalidate. */
CASE(first_allocations_of_contexts_inside_a_capture)
{
    CUstream stream = NULL;
    CUcontext other = create_context(0);
    OK(cu.CtxPopCurrent(NULL));
    OK(cu.StreamCreate(&stream, CU_STREAM_DEFAULT));
    OK(cu.CtxPushCurrent(other));
    OK(cu.StreamBeginCapture(stream, RELAXED));
    OK(cu.MemFree(allocate(ON_DEVICE, 64)));
    OK(cu.CtxPopCurrent(NULL));
    check_capture_works(stream, allocate(ON_DEVICE, 64));
}

CASE(a_second_begin_leaves_the_capture_running)
{
    CUstream stream = gpu_stream();
    CUdeviceptr target = allocate(ON_DEVICE, 64);
    CUdeviceptr block = allocate(ON_DEVICE, 64);
    OK(cu.StreamBeginCapture(stream, RELAXED));
    CHECK_EQUAL(cu.StreamBeginCapture(stream, RELAXED), CUDA_ERROR_ILLEGAL_STATE);
    OK(cu.MemFree(block));
    check_capture_works(stream, target);
}

CASE(capture_on_the_per_thread_stream)
{
    cuuint64_t flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    __typeof__(cu.StreamBeginCapture) begin = gpu_resolve("cuStreamBeginCapture", 12000, flags);
    __typeof__(cu.StreamEndCapture) end = gpu_resolve("cuStreamEndCapture", 12000, flags);
    CUdeviceptr block = allocate_recycled(&shapes[0]);
    CUgraph graph = NULL;
    OK(begin(NULL, RELAXED));
    OK(cu.MemFree(block));
    OK(end(NULL, &graph));
    OK(cu.GraphDestroy(graph));
}

CASE(one_capture_outlasts_another)
{
    CUstream streams[] = {gpu_stream(), gpu_stream()};
    CUdeviceptr target = allocate(ON_DEVICE, 64);
    CUdeviceptr block = allocate_recycled(&shapes[0]);
    CUgraph graph = NULL;
    OK(cu.StreamBeginCapture(streams[0], RELAXED));
    OK(cu.StreamBeginCapture(streams[1], RELAXED));
    OK(cu.StreamEndCapture(streams[1], &graph));
    OK(cu.GraphDestroy(graph));
    CHECK_EQUAL(cu.StreamEndCapture(streams[1], &graph), CUDA_ERROR_ILLEGAL_STATE);
    OK(cu.MemFree(block));
    check_capture_works(streams[0], target);
}

CASE(stream_ordered_free_beside_a_capture)
{
    CUstream streams[] = {gpu_stream(), gpu_stream()};
    CUdeviceptr blocks[] = {allocate(ON_DEVICE, 64), allocate(ON_DEVICE, 64)};
    CUgraph graph = NULL;
    OK(cu.StreamBeginCapture(streams[0], RELAXED));
    OK(cu.MemFreeAsync(blocks[1], streams[1]));
    check_capture_works(streams[0], blocks[0]);

    OK(cu.StreamBeginCapture(streams[0], RELAXED));
    CHECK_EQUAL(cu.MemFreeAsync(blocks[0], streams[0]), CUDA_ERROR_INVALID_VALUE);
    if (cu.StreamEndCapture(streams[0], &graph) == CUDA_SUCCESS)
        OK(cu.GraphDestroy(graph));
    OK(cu.MemFree(blocks[0]));
}

static void *find_or_skip(const char *symbol)
{
    void *function = driver_symbol(symbol);
    if (!function)
        check_skip("the driver lacks this way to begin a capture");
    return function;
}

CASE(a_recapture_survives_frees)
{
    __typeof__(cuStreamBeginRecaptureToGraph) *begin =
        find_or_skip("cuStreamBeginRecaptureToGraph");
    CUstream stream = gpu_stream();
    CUdeviceptr target = allocate(ON_DEVICE, 64);
    CUgraph graph = NULL;
    CUgraph again = NULL;
    OK(cu.StreamBeginCapture(stream, RELAXED));
    OK(cu.MemsetD8Async(target, 1, 64, stream));
    OK(cu.StreamEndCapture(stream, &graph));

    OK(begin(stream, RELAXED, graph, NULL, NULL));
    warm_up();
    OK(cu.MemsetD8Async(target, 1, 64, stream));
    OK(cu.StreamEndCapture(stream, &again));
    OK(cu.GraphDestroy(graph));
    CHECK(again == graph || cu.GraphDestroy(again) == CUDA_SUCCESS);
}
