/* What each opt-in mode promises, on either driver. A name's first word picks its settings. */
#include "tests/contract/contract.h"

#include <unistd.h>

/* A deferred free may leave the block for a later allocation than the next. */
static bool comes_back(const struct shape *shape, CUdeviceptr block)
{
    for (int i = 0; i < 4; i++)
        if (allocate(shape->kind, shape->size) == block)
            return true;
    return false;
}

static void check_deferral(const struct hold *hold, CUcontext freeing_context)
{
    FOR_EACH_SHAPE (shape) {
        CUcontext context = NULL;
        OK(cu.CtxGetCurrent(&context));
        CUdeviceptr block = allocate(shape->kind, shape->size);
        hold_until_released(hold);
        OK(cu.CtxSetCurrent(freeing_context));
        OK(try_free(shape->kind, block));
        OK(cu.CtxSetCurrent(context));
        CHECK(!comes_back(shape, block));
        CHECK(!is_known(block));
        CHECK_EQUAL(try_free(shape->kind, block), CUDA_ERROR_INVALID_VALUE);
        CHECK(!hold_has_ended(hold));
        hold_release(hold);
        CHECK(comes_back(shape, block) || shape->size < MIB); /* its segment can serve others */
    }
}

CASE(defer_returns_at_once_and_reuses_only_after_the_work)
{
    struct hold hold = hold_prepare();
    check_deferral(&hold, primary);
    check_deferral(&hold, NULL);
}

CASE(defer_covers_a_green_contexts_work)
{
    use_green_context();
    struct hold hold = hold_prepare();
    check_deferral(&hold, primary);
}

static void *release_soon(void *hold)
{
    usleep(50000);
    ((const struct hold *)hold)->signals[0] = 1;
    return NULL;
}

/* The limit on pending memory is 16 MiB. */
CASE(defer_waits_when_too_much_is_pending)
{
    struct hold hold = hold_prepare();
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        CUdeviceptr blocks[5];
        for (int i = 0; i < 5; i++)
            blocks[i] = allocate(kind, 4 * MIB);
        hold_until_released(&hold);
        for (int i = 0; i < 4; i++)
            OK(try_free(kind, blocks[i]));
        CHECK(!hold_has_ended(&hold));
        pthread_t thread = thread_start(release_soon, &hold);
        OK(try_free(kind, blocks[4]));
        CHECK(hold_has_ended(&hold));
        thread_join(thread);

        CUdeviceptr large = allocate(kind, 18 * MIB);
        hold_briefly(&hold);
        OK(try_free(kind, large));
        CHECK(hold_has_ended(&hold));
    }
}

/* More polls than there are fences, each behind other work. */
CASE(defer_keeps_the_last_of_many_frees_for_the_last_work)
{
    struct hold holds[] = {hold_prepare(), hold_prepare()};
    hold_until_released(&holds[0]);
    for (size_t i = 1; i <= 400; i++)
        OK(cu.MemFree(allocate(ON_DEVICE, 512)));
    CUdeviceptr block = allocate(ON_DEVICE, shapes[1].size);
    hold_until_released(&holds[1]);
    OK(cu.MemFree(block));
    CHECK(!comes_back(&shapes[1], block));
    hold_release(&holds[0]);
    CHECK(!comes_back(&shapes[1], block));
    hold_release(&holds[1]);
    CHECK(comes_back(&shapes[1], block));
}

CASE(defer_waits_while_a_peer_has_access)
{
    skip_without_second_device();
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    create_context(1);
    OK(cu.CtxEnablePeerAccess(primary, 0));
    struct hold hold = hold_prepare();
    hold_briefly(&hold);
    OK(cu.MemFree(block));
    CHECK(hold_has_ended(&hold));
}

/* With only one block, the loop would have to poll for each allocation. */
CASE(defer_gives_a_tight_loop_a_second_block)
{
    CUdeviceptr first = allocate(ON_DEVICE, 2 * MIB);
    CUdeviceptr block = first;
    for (int i = 0; i < 500000 && block == first; i++) {
        OK(cu.MemFree(block));
        block = allocate(ON_DEVICE, 2 * MIB);
    }
    CHECK(block != first);
}

CASE(defer_is_not_held_at_the_limit_by_an_idle_context)
{
    struct hold hold = hold_prepare();
    CUdeviceptr blocks[] = {allocate(ON_DEVICE, 16 * MIB), 0};
    hold_until_released(&hold);
    OK(cu.MemFree(blocks[0]));
    hold_release(&hold);

    create_context(0);
    hold = hold_prepare();
    blocks[1] = allocate(ON_DEVICE, 4 * MIB);
    hold_until_released(&hold);
    OK(cu.MemFree(blocks[1]));
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

CASE(split_blocks_merge_again)
{
    CUdeviceptr whole = allocate(ON_DEVICE, 12 * MIB);
    OK(cu.MemFree(whole));
    CHECK_EQUAL(allocate(ON_DEVICE, 4 * MIB), whole);
    CHECK_EQUAL(allocate(ON_DEVICE, 100), whole + 4 * MIB);
    CHECK_EQUAL(allocate(ON_DEVICE, 6 * MIB), whole + 6 * MIB);
    for (size_t offset = 0; offset <= 6 * MIB; offset += offset ? 2 * MIB : 4 * MIB)
        OK(cu.MemFree(whole + offset));
    CHECK_EQUAL(allocate(ON_DEVICE, 12 * MIB), whole);
}

static void check_export_works(CUdeviceptr block, size_t size)
{
    CUipcMemHandle handle;
    fill(block, EXPORTED_BYTE, size, NULL);
    OK(cu.IpcGetMemHandle(&handle, block));
    import_elsewhere(&handle, size);
    CHECK(holds_only(block, IMPORTER_BYTE, size, NULL));
}

CASE(split_exports_a_whole_block_and_refuses_a_part)
{
    CUipcMemHandle handle;
    OK(cu.MemFree(allocate(ON_DEVICE, 8 * MIB)));
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(cu.IpcGetMemHandle(&handle, allocate(ON_DEVICE, 4 * MIB)),
                    CUDA_ERROR_INVALID_VALUE);
    check_export_works(allocate(ON_DEVICE, 4 * MIB), 4 * MIB);
}

/* Both arenas are 64 MiB, and device blocks above 100 MiB are not pooled. */
CASE(arena_serves_every_size_and_grows)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        CUdeviceptr start = allocate(kind, 1);
        CHECK_EQUAL(allocate(kind, 62 * MIB), start + 2 * MIB);
        CHECK_EQUAL(allocate(kind, MIB), start + 512);
        CUdeviceptr more = allocate(kind, 2 * MIB);
        CHECK_EQUAL(allocate(kind, 14 * MIB), more + 2 * MIB);
        fill(more + 2 * MIB, 1, 14 * MIB, NULL);
    }
}

static void *allocate_a_little(void *block)
{
    OK(cu.CtxSetCurrent(primary));
    *(CUdeviceptr *)block = allocate(ON_DEVICE, 512);
    return NULL;
}

CASE(arena_serves_threads_that_start_together)
{
    CUdeviceptr blocks[8];
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        threads[i] = thread_start(allocate_a_little, &blocks[i]);
    for (int i = 0; i < 8; i++) {
        thread_join(threads[i]);
        CHECK_EQUAL(blocks[i] / (2 * MIB), blocks[0] / (2 * MIB));
    }
}

CASE(arena_gets_a_block_back_in_stream_order)
{
    CUstream stream = gpu_stream();
    CUdeviceptr block = allocate(ON_DEVICE, 4 * MIB);
    OK(cu.MemFreeAsync(block, stream));
    OK(cu.StreamSynchronize(stream));
    CHECK_EQUAL(allocate(ON_DEVICE, 64 * MIB), block);
}

CASE(arena_refuses_an_export_unless_the_block_is_not_pooled)
{
    CUipcMemHandle handle;
    CHECK_EQUAL(cu.IpcGetMemHandle(&handle, allocate(ON_DEVICE, 4 * MIB)),
                CUDA_ERROR_INVALID_VALUE);
    check_export_works(allocate(ON_DEVICE, 102 * MIB), 102 * MIB);
}

CASE(arena_space_is_used_when_the_driver_has_none)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    CUdeviceptr start = allocate(ON_DEVICE, 1);
    CUdeviceptr ballast = 0;
    for (size_t step = 256 * GIB; step > 62 * MIB;)
        if (cu.MemAlloc(&ballast, step) != CUDA_SUCCESS)
            step = step / 4 * 3;
    for (int i = 0; i < 3; i++) {
        OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
        ballast = allocate(ON_DEVICE, 62 * MIB);
        OK(cu.StreamEndCapture(stream, &graph));
        OK(cu.GraphDestroy(graph));
        if (ballast == start + 2 * MIB)
            return;
    }
    CHECK(false);
}

/* Two streams are kept. The suite checks the count of hits, as a driver may reuse a handle too. */
CASE(streams_are_kept_up_to_the_limit)
{
    CUstream streams[] = {gpu_stream(), gpu_stream(), gpu_stream()};
    for (int i = 0; i < 3; i++)
        OK(cu.StreamDestroy(streams[i]));
    CHECK_EQUAL(cu.StreamDestroy(streams[2]), CUDA_ERROR_INVALID_HANDLE);
    CHECK_EQUAL(gpu_stream(), streams[2]);
    CHECK_EQUAL(gpu_stream(), streams[1]);
    gpu_stream();
}
