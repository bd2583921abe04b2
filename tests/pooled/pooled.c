/* Cases that hold only with the pool, on the simulated driver, in the contract's harness. */
#include "tests/contract/contract.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

/* The simulated driver wipes what it hands out, so only a cached block keeps its contents. */
static bool is_pooling(void)
{
    bool pooling = true;
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = allocate(shape->kind, shape->size);
        fill(block, 5, shape->size, NULL);
        OK(try_free(shape->kind, block));
        block = allocate(shape->kind, shape->size);
        pooling &= holds_only(block, 5, shape->size, NULL);
        OK(try_free(shape->kind, block));
    }
    return pooling;
}

static CUstream begin_capture(CUstreamCaptureMode mode)
{
    CUstream stream = gpu_stream();
    OK(cu.StreamBeginCapture(stream, mode));
    return stream;
}

static void *end_from_the_wrong_thread(void *stream)
{
    CUgraph graph = NULL;
    OK(cu.CtxSetCurrent(primary));
    CHECK_EQUAL(cu.StreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    return NULL;
}

CASE(pooling_resumes_however_a_capture_ends)
{
    CUgraph graph = NULL;
    CUstream stream = begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
    CHECK(!is_pooling());
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
    CHECK(is_pooling());

    stream = begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_EQUAL(cu.CtxSynchronize(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CHECK_EQUAL(cu.StreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    CHECK(is_pooling());

    thread_join(
        thread_start(end_from_the_wrong_thread, begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL)));
    CHECK(is_pooling());

    OK(cu.StreamDestroy(begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL)));
    CHECK(is_pooling());

    CHECK(cu.StreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL) != CUDA_SUCCESS);
    CHECK(is_pooling());

    begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    OK(cu.DevicePrimaryCtxReset(0));
    gpu_use(0);
    CHECK(is_pooling());
}

CASE(a_capture_for_graphics_survives_frees)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuStreamBeginCaptureToCig) *begin = dlsym(library, "cuStreamBeginCaptureToCig");
    __typeof__(cuStreamEndCaptureToCig) *end = dlsym(library, "cuStreamEndCaptureToCig");
    CUstream stream = gpu_stream();
    OK(begin(stream, NULL));
    warm_up();
    OK(end(stream));
    CHECK(is_pooling());
}

CASE(green_contexts_are_pooled)
{
    use_green_context();
    CHECK(is_pooling());
}

CASE(pitched_blocks_are_pooled)
{
    CUdeviceptr block = 0;
    size_t pitch = 0;
    OK(cu.MemAllocPitch(&block, &pitch, 1000, 100, 4));
    fill(block, 5, pitch * 100, NULL);
    OK(cu.MemFree(block));
    OK(cu.MemAllocPitch(&block, &pitch, 1000, 100, 4));
    CHECK(holds_only(block, 5, pitch * 100, NULL));
}

/* Leaves the peer current. */
static CUcontext create_peer(void)
{
    CUcontext peer = create_context(1);
    OK(cu.CtxEnablePeerAccess(primary, 0));
    return peer;
}

CASE(free_waits_for_a_peer_while_it_has_access)
{
    CUdeviceptr blocks[] = {allocate(ON_DEVICE, 1000), allocate(ON_DEVICE, 1000)};
    create_peer();
    struct hold hold = hold_prepare();
    hold_briefly(&hold);
    OK(cu.MemFree(blocks[0]));
    CHECK(hold_has_ended(&hold));

    OK(cu.CtxDisablePeerAccess(primary));
    hold_until_released(&hold);
    OK(cu.MemFree(blocks[1]));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

CASE(free_does_not_wait_for_a_peers_later_work)
{
    struct hold own = hold_prepare();
    struct background_free call = {.kind = ON_DEVICE, .block = allocate(ON_DEVICE, 1000)};
    hold_until_released(&own);
    create_peer();
    struct hold later = hold_prepare();
    free_in_background(&call);
    hold_until_released(&later);
    own.signals[0] = 1;
    thread_join(call.thread);
    CHECK(!hold_has_ended(&later));
    hold_release(&later);
}

CASE(a_peer_may_be_destroyed_during_a_free)
{
    struct hold hold = hold_prepare();
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    CUcontext peer = create_peer();
    hold_briefly(&hold);
    pthread_t thread = thread_start(free_device_block, host_pointer(block));
    usleep(20000);
    OK(cu.CtxDestroy(peer));
    thread_join(thread);
    CHECK(is_pooling());
}

static void *reset_second_device(void *unused)
{
    OK(cu.DevicePrimaryCtxReset(1));
    return unused;
}

/* With a slow reset, these blocks take the other device's addresses before the reset returns. */
CASE(a_reset_does_not_disturb_another_device)
{
    gpu_use(1);
    warm_up();
    gpu_use(0);
    pthread_t thread = thread_start(reset_second_device, NULL);
    usleep(75000);
    for (int i = 0; i < 20; i++) {
        CUdeviceptr block = 0;
        OK(cu.MemAllocManaged(&block, 2 * MIB, CU_MEM_ATTACH_GLOBAL));
        CHECK(is_known(block));
    }
    thread_join(thread);
}

CASE(an_idle_release_does_not_invalidate_a_capture)
{
    CUgraph graph = NULL;
    warm_up();
    CUstream stream = begin_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
    usleep(300000);
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
}

CASE(freed_managed_memory_does_not_push_the_cache_out)
{
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    fill(block, 5, 1000, NULL);
    OK(cu.MemFree(block));
    for (int i = 0; i < 20; i++) {
        OK(cu.MemAllocManaged(&block, 100 * MIB, CU_MEM_ATTACH_GLOBAL));
        OK(cu.MemFree(block));
    }
    CHECK(holds_only(allocate(ON_DEVICE, 1000), 5, 1000, NULL));
}

CASE(a_release_that_is_not_the_last_waits_for_nothing)
{
    struct hold hold = hold_prepare();
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    create_peer();
    hold_until_released(&hold);
    pthread_t thread = thread_start(free_device_block, host_pointer(block));
    usleep(20000);
    gpu_use(0);
    OK(cu.DevicePrimaryCtxRelease(0));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
    thread_join(thread);
}

/* With guards on, the suite checks that none is read. */
CASE(a_context_may_end_behind_the_hooks)
{
    CUresult (*release)(CUdevice) = unhooked("cuDevicePrimaryCtxRelease_v2");
    gpu_use(0);
    allocate(ON_HOST, 3 * MIB);
    OK(release(0));
    OK(cu.DevicePrimaryCtxRelease(0));
}

CASE(a_peers_fault_does_not_fail_a_free)
{
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    create_peer();
    OK(kernel_launch(kernel_load("fault"), 0, 0, NULL));
    OK(cu.CtxSetCurrent(primary));
    OK(cu.MemFree(block));
}

static void *allocate_with_cancellation_pending(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    OK(pthread_cancel(pthread_self()));
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    OK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL));
    OK(cu.MemFree(block));
    return unused;
}

CASE(an_allocation_is_not_a_cancellation_point)
{
    void *result = &result;
    OK(pthread_join(thread_start(allocate_with_cancellation_pending, NULL), &result));
    CHECK(!result);
}

/* With a slow synchronise, the free would find its context gone. */
CASE(a_context_is_not_destroyed_under_a_free)
{
    CUcontext context = create_context(0);
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    pthread_t thread = thread_start(free_device_block, host_pointer(block));
    while (is_known(block))
        usleep(100);
    OK(cu.CtxDestroy(context));
    thread_join(thread);
}

static void check_the_pool_is_bypassed(void)
{
    CHECK(!is_pooling());
}

CASE(calls_go_to_the_driver_during_exit)
{
    OK(atexit(check_the_pool_is_bypassed));
    CHECK(is_pooling());
}

static _Atomic long pairs;

static void *count_pairs(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    for (CUdeviceptr block = 0;; pairs++)
        if (cu.MemAlloc(&block, 1000) == CUDA_SUCCESS)
            cu.MemFree(block);
    return unused;
}

/* The pause is 20 ms. A handler that joins the thread needs it to end, and not to come again. */
static void check_the_thread_goes_on(void)
{
    long start = pairs;
    for (int i = 0; i < 5000 && pairs < start + 1000; i++)
        usleep(1000);
    CHECK(pairs >= start + 1000);
}

CASE(a_thread_that_allocates_during_exit_goes_on)
{
    OK(atexit(check_the_thread_goes_on));
    OK(pthread_detach(thread_start(count_pairs, NULL)));
    while (pairs == 0)
        usleep(100);
}

static void release_the_context(void)
{
    OK(cu.DevicePrimaryCtxRelease(0));
}

/* With guards on, the suite makes their inspection stick. */
CASE(an_exit_handler_may_release_the_context)
{
    OK(atexit(release_the_context));
    allocate(ON_DEVICE, 1000);
}
