/* Which calls wait for the GPU, and what they do once it has failed. */
#include "tests/contract/contract.h"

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

CASE(a_fault_that_a_free_sees_stays)
{
    CUdeviceptr blocks[SHAPE_COUNT];
    FOR_EACH_SHAPE (shape)
        blocks[shape - shapes] = allocate(shape->kind, shape->size);
    warm_up();
    OK(kernel_launch(kernel_load("fault"), 0, 0, NULL));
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
