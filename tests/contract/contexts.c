/* Memory belongs to a context, and goes with it. */
#include "tests/contract/contract.h"

/* A stale block would be unknown to the driver, or shared with the next allocation. */
static void check_allocations_work(CUcontext owner)
{
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr first = allocate(shape->kind, shape->size);
        CUdeviceptr second = allocate(shape->kind, shape->size);
        CHECK_EQUAL(owner_of(first), owner);
        fill(first, 1, shape->size, NULL);
        fill(second, 2, shape->size, NULL);
        CHECK(holds_only(first, 1, shape->size, NULL));
        OK(try_free(shape->kind, first));
        OK(try_free(shape->kind, second));
    }
}

static void check_teardown(CUcontext (*replace)(CUcontext), CUcontext context)
{
    for (int round = 0; round < 2; round++) {
        CUdeviceptr live[SHAPE_COUNT];
        FOR_EACH_SHAPE (shape)
            live[shape - shapes] = allocate(shape->kind, shape->size);
        warm_up();
        context = replace(context);
        FOR_EACH_SHAPE (shape) {
            CHECK(!is_known(live[shape - shapes]));
            CHECK_EQUAL(try_free(shape->kind, live[shape - shapes]), CUDA_ERROR_INVALID_VALUE);
        }
        check_allocations_work(context);
    }
}

static CUcontext reset(CUcontext context)
{
    CUdeviceptr address = 0;
    OK(cu.DevicePrimaryCtxReset(0));
    CHECK_EQUAL(cu.MemAlloc(&address, shapes[0].size), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    CHECK_EQUAL(gpu_use(0), context);
    return context;
}

static CUcontext release(CUcontext context)
{
    (void)context;
    OK(cu.DevicePrimaryCtxRelease(0));
    return gpu_use(0);
}

static CUcontext destroy(CUcontext context)
{
    OK(cu.CtxDestroy(context));
    return create_context(0);
}

static CUcontext detach(CUcontext context)
{
    OK(cu.CtxDetach(context));
    return create_context(0);
}

CASE(reset_takes_all_memory)
{
    check_teardown(reset, primary);
}

CASE(last_release_takes_all_memory)
{
    check_teardown(release, primary);
}

CASE(destroy_takes_all_memory)
{
    check_teardown(destroy, create_context(0));
}

CASE(detach_takes_all_memory)
{
    check_teardown(detach, create_context(0));
}

CASE(other_teardowns_leave_memory_alone)
{
    CUdeviceptr blocks[SHAPE_COUNT];
    FOR_EACH_SHAPE (shape) {
        blocks[shape - shapes] = allocate_recycled(shape);
        fill(blocks[shape - shapes], 9, shape->size, NULL);
    }
    gpu_use(0);
    OK(cu.DevicePrimaryCtxRelease(0));
    CHECK_EQUAL(cu.CtxDestroy(primary), CUDA_ERROR_INVALID_CONTEXT);
    CUcontext other = create_context(0);
    warm_up();
    OK(cu.CtxDestroy(other));

    FOR_EACH_SHAPE (shape) {
        size_t size = 0;
        OK(cu.MemGetAddressRange(NULL, &size, blocks[shape - shapes]));
        CHECK_EQUAL(size, shape->size);
        CHECK(holds_only(blocks[shape - shapes], 9, shape->size, NULL));
        OK(try_free(shape->kind, blocks[shape - shapes]));
    }
}

CASE(managed_memory_after_a_reset_is_not_mistaken_for_old_blocks)
{
    warm_up();
    reset(primary);
    for (size_t size = 1000; size < 8 * MIB; size *= 4) {
        CUdeviceptr block = 0;
        OK(cu.MemAllocManaged(&block, size, CU_MEM_ATTACH_GLOBAL));
        CHECK(is_known(block));
        OK(cu.MemFree(block));
    }
}

CASE(allocation_needs_a_context)
{
    warm_up();
    OK(cu.CtxSetCurrent(NULL));
    FOR_EACH_SHAPE (shape) {
        CUdeviceptr address = 0;
        CHECK_EQUAL(try_allocate(shape->kind, &address, shape->size), CUDA_ERROR_INVALID_CONTEXT);
    }
}

CASE(contexts_do_not_share_blocks)
{
    warm_up();
    check_allocations_work(create_context(0));
    OK(cu.CtxPopCurrent(NULL));
    check_allocations_work(primary);
}

CASE(devices_do_not_share_blocks)
{
    skip_without_second_device();
    warm_up();
    CUcontext second = gpu_use(1);
    check_allocations_work(second);
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    OK(cu.DevicePrimaryCtxReset(0));
    CHECK_EQUAL(owner_of(block), second);
    check_allocations_work(second);
}

CASE(green_context_memory_is_the_primarys)
{
    CUgreenCtx green = use_green_context();
    check_allocations_work(primary);
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    fill(block, 3, 1000, NULL);
    OK(cu.CtxSetCurrent(primary));
    OK(cu.GreenCtxDestroy(green));
    CHECK(holds_only(block, 3, 1000, NULL));
    OK(cu.MemFree(block));
    check_allocations_work(primary);
}

CASE(free_waits_for_green_and_primary_work)
{
    struct hold holds[2] = {hold_prepare()};
    use_green_context();
    holds[1] = hold_prepare();
    CUcontext contexts[2] = {primary};
    OK(cu.CtxGetCurrent(&contexts[1]));
    for (int busy = 0; busy < 2; busy++) {
        OK(cu.CtxSetCurrent(contexts[!busy]));
        CUdeviceptr block = allocate_recycled(&shapes[1]);
        OK(cu.CtxSetCurrent(contexts[busy]));
        hold_briefly(&holds[busy]);
        OK(cu.CtxSetCurrent(contexts[!busy]));
        OK(cu.MemFree(block));
        CHECK(hold_has_ended(&holds[busy]));
    }
}
