/* Arguments, layout and misuse. */
#include "tests/contract/contract.h"

CASE(blocks_are_aligned_and_disjoint)
{
    static const size_t sizes[] = {1, 511, 512, 513, 70000, MIB, MIB + 1, 2 * MIB, 5 * MIB};
    enum { COUNT = sizeof sizes / sizeof *sizes };
    for (int round = 0; round < 2 * KIND_COUNT; round++) {
        enum kind kind = round % 2 ? ON_HOST : ON_DEVICE;
        CUdeviceptr blocks[COUNT];
        for (int i = 0; i < COUNT; i++) {
            blocks[i] = allocate(kind, sizes[i]);
            CHECK_EQUAL(blocks[i] % (sizes[i] > MIB ? 2 * MIB : 512), 0);
            fill(blocks[i], (unsigned char)i, sizes[i], NULL);
        }
        for (int i = 0; i < COUNT; i++) {
            CHECK(holds_only(blocks[i], (unsigned char)i, sizes[i], NULL));
            OK(try_free(kind, blocks[i]));
        }
    }
}

CASE(edge_sizes_and_null_arguments)
{
    warm_up();
    CUdeviceptr address = 0;
    void *pointer = &address;
    CHECK_EQUAL(cu.MemAlloc(&address, 0), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemAlloc(NULL, 1000), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemHostAlloc(NULL, 1000, 0), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemAlloc(&address, SIZE_MAX), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cu.MemHostAlloc(&pointer, 0, 0));
    CHECK(!pointer);
    OK(cu.MemAllocHost(&pointer, 0));
    CHECK_EQUAL(cu.MemHostAlloc(&pointer, 1000, 8), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemHostAlloc(&pointer, SIZE_MAX, 0), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cu.MemFree(0));
    OK(cu.MemFreeHost(NULL));
    OK(cu.MemFreeAsync(0, NULL));
}

CASE(bad_frees_fail_and_change_nothing)
{
    FOR_EACH_SHAPE (shape) {
        enum kind other = shape->kind == ON_HOST ? ON_DEVICE : ON_HOST;
        CUdeviceptr block = allocate_recycled(shape);
        fill(block, 7, shape->size, NULL);
        CHECK_EQUAL(try_free(shape->kind, block + 512), CUDA_ERROR_INVALID_VALUE);
        CHECK_EQUAL(try_free(other, block), CUDA_ERROR_INVALID_VALUE);
        CHECK_EQUAL(try_free(shape->kind, (uintptr_t)&block), CUDA_ERROR_INVALID_VALUE);
        CHECK(holds_only(block, 7, shape->size, NULL));
        OK(try_free(shape->kind, block));
        CHECK_EQUAL(try_free(shape->kind, block), CUDA_ERROR_INVALID_VALUE);
        CHECK(allocate(shape->kind, shape->size) != allocate(shape->kind, shape->size));
    }
}

CASE(pinned_flags_are_kept_apart)
{
    for (unsigned round = 0; round < 16; round++) {
        unsigned flags = round % 8;
        char *pointer = NULL;
        unsigned read_back = 0;
        CUdeviceptr mapped = 0;
        OK(cu.MemHostAlloc((void **)&pointer, 1000, flags));
        OK(cu.MemHostGetFlags(&read_back, pointer + 100));
        CHECK_EQUAL(read_back, flags | CU_MEMHOSTALLOC_DEVICEMAP);
        OK(cu.MemHostGetDevicePointer(&mapped, pointer + 100, 0));
        CHECK_EQUAL(mapped, pointer + 100);
        OK(cu.MemFreeHost(pointer));
    }
}

CASE(pinned_memory_cannot_be_registered_or_unregistered)
{
    CUdeviceptr block = allocate(ON_HOST, 3 * MIB);
    CHECK(cu.MemHostRegister(host_pointer(block), MIB, 0) != CUDA_SUCCESS);
    CHECK_EQUAL(cu.MemHostUnregister(host_pointer(block)), CUDA_ERROR_INVALID_VALUE);
    fill(block, 1, 3 * MIB, NULL);
    OK(try_free(ON_HOST, block));
}

CASE(pitch_is_the_drivers)
{
    static const size_t widths[] = {1, 512, 513, 4000, 1000001};
    CUdeviceptr block = 0;
    size_t pitch = 0;
    size_t size = 0;
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        OK(cu.MemAllocPitch(&block, &pitch, widths[i], 7, 4));
        CHECK_EQUAL(pitch, (widths[i] + 511) / 512 * 512);
        OK(cu.MemGetAddressRange(NULL, &size, block));
        CHECK_EQUAL(size, pitch * 7);
        OK(cu.MemFree(block));
    }
    CHECK_EQUAL(cu.MemAllocPitch(&block, &pitch, 100, 7, 1), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemAllocPitch(&block, &pitch, 0, 7, 4), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemAllocPitch(&block, &pitch, 100, 0, 4), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemAllocPitch(&block, NULL, 100, 7, 4), CUDA_ERROR_INVALID_VALUE);
}

CASE(other_allocators_memory_can_be_freed)
{
    warm_up();
    CUdeviceptr block = 0;
    OK(cu.MemAllocManaged(&block, 1000, CU_MEM_ATTACH_GLOBAL));
    OK(cu.MemFree(block));
    OK(cu.MemAllocAsync(&block, 1000, NULL));
    OK(cu.MemFree(block));
}

CASE(stream_ordered_free_follows_another_contexts_stream)
{
    OK(cu.MemFree(allocate(ON_DEVICE, 24 * MIB)));
    CUdeviceptr block = allocate(ON_DEVICE, 20 * MIB);
    CUcontext other = create_context(0);
    struct hold hold = hold_prepare();
    hold_until_released(&hold);
    OK(cu.MemFreeAsync(block, hold.stream));
    OK(cu.CtxSetCurrent(primary));
    for (int i = 0; i < 3; i++)
        CHECK(allocate(ON_DEVICE, 20 * MIB) != block);
    CHECK(!hold_has_ended(&hold));
    OK(cu.CtxSetCurrent(other));
    hold_release(&hold);
}

CASE(stream_ordered_free_is_not_reused_early)
{
    struct hold hold = hold_prepare();
    CUstream other = gpu_stream();
    const struct shape *shape = &shapes[1];
    CUdeviceptr first = allocate_recycled(shape);
    fill(first, 0, shape->size, other);

    hold_until_released(&hold);
    OK(cu.MemsetD8Async(first, 1, shape->size, hold.stream));
    OK(cu.MemFreeAsync(first, hold.stream));
    CUdeviceptr second = allocate(ON_DEVICE, shape->size);
    CHECK(!hold_has_ended(&hold));
    CHECK(second != first);
    hold_release(&hold);
    CHECK(!is_known(first));

    CHECK_EQUAL(cu.MemFreeAsync(second + 512, other), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemFreeAsync(allocate(ON_HOST, 1000), other), CUDA_ERROR_INVALID_VALUE);
    OK(cu.MemFree(second));
    CHECK_EQUAL(cu.MemFreeAsync(second, other), CUDA_ERROR_INVALID_VALUE);
}
