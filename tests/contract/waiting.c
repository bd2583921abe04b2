/* Which calls wait for the GPU, and what they do once it has failed. */
#include "tests/contract/contract.h"

#include <time.h>
#include <unistd.h>

CASE(free_waits_for_every_stream)
{
    struct hold hold = hold_prepare();
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = allocate_recycled(shape);
        hold_briefly(&hold);
        OK(try_free(shape->kind, block));
        CHECK(hold_has_ended(&hold));
    }
}

CASE(allocation_and_null_free_do_not_wait)
{
    struct hold hold = hold_prepare();
    warm_up();
    hold_until_released(&hold);
    FOR_EACH_SHAPE (shape) {
        allocate(shape->kind, shape->size);
        allocate(shape->kind, shape->size * 5);
        OK(try_free(shape->kind, 0));
    }
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

CASE(free_waits_for_the_owner_whichever_context_is_current)
{
    struct hold hold = hold_prepare();
    CUcontext others[] = {create_context(0), NULL};
    for (int i = 0; i < 2; i++) {
        FOR_EACH_SHAPE (shape) {
            OK(cu.CtxSetCurrent(primary));
            CUdeviceptr block = allocate_recycled(shape);
            hold_briefly(&hold);
            OK(cu.CtxPopCurrent(NULL));
            OK(cu.CtxSetCurrent(others[i]));
            OK(try_free(shape->kind, block));
            CHECK(hold_has_ended(&hold));

            CUcontext current = primary;
            OK(cu.CtxGetCurrent(&current));
            CHECK_EQUAL(current, others[i]);
        }
    }
}

CASE(free_does_not_wait_for_another_context)
{
    CUdeviceptr block = allocate_recycled(&shapes[1]);
    create_context(0);
    struct hold hold = hold_prepare();
    hold_until_released(&hold);
    OK(cu.MemFree(block));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

/* The hold delays the fault, so that only a free that waits can be the first to see it. */
CASE(a_fault_that_a_free_sees_stays)
{
    struct hold hold = hold_prepare();
    CUfunction fault = kernel_load("fault");
    CUdeviceptr blocks[SHAPE_COUNT];
    FOR_EACH_SHAPE (shape)
        blocks[shape - shapes] = allocate(shape->kind, shape->size);
    warm_up();
    hold_briefly(&hold);
    OK(kernel_launch(fault, 0, 0, hold.stream));
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr address = 0;
        CHECK_EQUAL(try_free(shape->kind, blocks[shape - shapes]), CUDA_ERROR_LAUNCH_FAILED);
        CHECK_EQUAL(try_allocate(shape->kind, &address, shape->size), CUDA_ERROR_LAUNCH_FAILED);
    }
    CHECK_EQUAL(cu.CtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
}

static void try_inside_callback(void *argument)
{
    const CUdeviceptr *blocks = argument;
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr address = 0;
        CHECK_EQUAL(try_allocate(shape->kind, &address, shape->size), CUDA_ERROR_NOT_PERMITTED);
        CHECK_EQUAL(try_free(shape->kind, blocks[shape - shapes]), CUDA_ERROR_NOT_PERMITTED);
    }
}

CASE(callbacks_may_not_allocate_or_free)
{
    CUdeviceptr blocks[SHAPE_COUNT];
    FOR_EACH_SHAPE (shape)
        blocks[shape - shapes] = allocate(shape->kind, shape->size);
    warm_up();
    OK(cu.LaunchHostFunc(NULL, try_inside_callback, blocks));
    OK(cu.CtxSynchronize());
    FOR_EACH_SHAPE (shape)
        OK(try_free(shape->kind, blocks[shape - shapes]));
}

CASE(a_block_is_not_reused_while_its_free_waits)
{
    struct hold hold = hold_prepare();
    CUdeviceptr block = allocate_recycled(&shapes[1]);
    hold_briefly(&hold);
    pthread_t thread = thread_start(free_device_block, host_pointer(block));
    usleep(20000);
    CUdeviceptr next = allocate(ON_DEVICE, shapes[1].size);
    CHECK(next != block || hold_has_ended(&hold));
    thread_join(thread);
}

CASE(a_block_is_not_reused_while_work_can_touch_it)
{
    struct hold hold = hold_prepare();
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = allocate_recycled(shape);
        hold_briefly(&hold);
        OK(cu.MemsetD8Async(block, 1, shape->size, hold.stream));
        OK(try_free(shape->kind, block));
        for (int i = 0; i < 3; i++)
            CHECK(allocate(shape->kind, shape->size) != block || hold_has_ended(&hold));
        hold_release(&hold);
    }
}

/* The sizes grow so that none is reused, and the last free makes a cache return many blocks. */
static CUdeviceptr allocate_after_many_frees(enum kind kind)
{
    enum { COUNT = 16 };
    CUdeviceptr blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = allocate(kind, 2 * MIB);
    for (int i = 0; i < COUNT; i++)
        OK(try_free(kind, blocks[i]));
    for (size_t size = 34 * MIB; size < 40 * MIB; size += 2 * MIB)
        OK(try_free(kind, allocate(kind, size)));
    return allocate(kind, 40 * MIB);
}

CASE(free_does_not_wait_for_later_work)
{
    struct hold holds[] = {hold_prepare(), hold_prepare()};
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        struct background_free call = {.kind = kind, .block = allocate_after_many_frees(kind)};
        hold_briefly(&holds[0]);
        free_in_background(&call);
        hold_until_released(&holds[1]);
        thread_join(call.thread);
        CHECK(!hold_has_ended(&holds[1]));
        hold_release(&holds[1]);
        hold_release(&holds[0]);
    }
}

CASE(free_leaves_the_stream_ordered_pool_alone)
{
    CUstream stream = gpu_stream();
    CUmemoryPool pool = NULL;
    OK(cu.DeviceGetDefaultMemPool(&pool, 0));
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr block = allocate_recycled(shape);
        CUdeviceptr workspace = 0;
        uint64_t reserved = 0;
        OK(cu.MemAllocAsync(&workspace, 32 * MIB, stream));
        OK(cu.MemFreeAsync(workspace, stream));
        OK(try_free(shape->kind, block));
        OK(cu.MemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved));
        CHECK(reserved >= 32 * MIB);
    }
}

static long milliseconds_on_cpu(void)
{
    struct timespec time;
    OK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time));
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* Spinning would take the kernel's whole 100 ms. */
static void check_free_sleeps(void)
{
    struct hold hold = hold_prepare();
    CUdeviceptr block = allocate_recycled(&shapes[0]);
    hold_briefly(&hold);
    long before = milliseconds_on_cpu();
    OK(cu.MemFree(block));
    CHECK(milliseconds_on_cpu() - before < 30);
    hold_release(&hold);
}

CASE(free_sleeps_in_a_blocking_context)
{
    warm_up();
    OK(cu.DevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
    check_free_sleeps();

    create_context(0);
    warm_up();
    OK(cu.CtxSetFlags(CU_CTX_SCHED_BLOCKING_SYNC));
    check_free_sleeps();

    CUcontext context = NULL;
    OK(cu.CtxCreate(&context, CU_CTX_SCHED_BLOCKING_SYNC, 0));
    check_free_sleeps();
}
