/* Managed memory. */
#include "tests/contract/contract.h"

#include <string.h>

#define SIZE (4 * MIB)

static const CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0};

static int range_attribute(CUdeviceptr block, CUmem_range_attribute attribute)
{
    int value = 99;
    OK(cu.MemRangeGetAttribute(&value, sizeof value, attribute, block + 2 * MIB, MIB));
    return value;
}

static void check_next_block_is_unmarked(CUdeviceptr block)
{
    OK(cu.MemFree(block));
    block = allocate_managed(SIZE);
    CHECK_EQUAL(range_attribute(block, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 0);
    CHECK_EQUAL(range_attribute(block, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION),
                CU_DEVICE_INVALID);
    OK(cu.MemFree(block));
}

CASE(advice_does_not_reach_the_next_owner)
{
    __typeof__(cuMemAdvise) *older = gpu_resolve("cuMemAdvise", 11080, 0);
    for (int round = 0; round < 2; round++) {
        CUdeviceptr block = allocate_managed(SIZE);
        OK(round ? older(block + 2 * MIB, MIB, CU_MEM_ADVISE_SET_READ_MOSTLY, 0)
                 : cu.MemAdvise(block + 2 * MIB, MIB, CU_MEM_ADVISE_SET_READ_MOSTLY, gpu));
        CHECK_EQUAL(range_attribute(block, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 1);
        check_next_block_is_unmarked(block);
    }
}

CASE(a_prefetch_does_not_reach_the_next_owner)
{
    __typeof__(cuMemPrefetchAsync) *older = gpu_resolve("cuMemPrefetchAsync", 11080, 0);
    __typeof__(cuMemPrefetchBatchAsync) *batch = gpu_resolve("cuMemPrefetchBatchAsync", 13000, 0);
    CUstream stream = gpu_stream();
    for (int round = 0; round < (batch ? 3 : 2); round++) {
        CUdeviceptr block = allocate_managed(SIZE);
        CUmemLocation place = gpu;
        OK(round == 0   ? cu.MemPrefetchAsync(block, SIZE, gpu, 0, stream)
           : round == 1 ? older(block, SIZE, 0, stream)
                        : batch(&block, &(size_t){SIZE}, 1, &place, &(size_t){0}, 1, 0, stream));
        OK(cu.StreamSynchronize(stream));
        CHECK_EQUAL(range_attribute(block, CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), 0);
        check_next_block_is_unmarked(block);
    }
}

CASE(a_managed_block_is_attached_with_the_size_that_was_asked_for)
{
    CUstream stream = gpu_stream();
    OK(cu.MemFree(allocate_managed(2 * SIZE)));
    CUdeviceptr block = allocate_managed(SIZE + 1000);
    CHECK_EQUAL(cu.StreamAttachMemAsync(stream, block, 1000, CU_MEM_ATTACH_SINGLE),
                CUDA_ERROR_INVALID_VALUE);
    OK(cu.StreamAttachMemAsync(stream, block, SIZE + 1000, CU_MEM_ATTACH_SINGLE));
    OK(cu.MemFree(block));
}

CASE(a_managed_block_is_described_as_it_was_asked_for)
{
    uint64_t ids[2];
    OK(cu.MemFree(allocate_managed(SIZE * 3 / 2)));
    for (int round = 0; round < 2; round++) {
        CUdeviceptr block = allocate_managed(SIZE + 1);
        CUdeviceptr base = 0;
        size_t size = 0;
        unsigned is_managed = 0;
        OK(cu.MemGetAddressRange(&base, &size, block + SIZE));
        CHECK(base == block && size == SIZE + 1);
        OK(cu.PointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, block));
        OK(cu.PointerGetAttribute(&ids[round], CU_POINTER_ATTRIBUTE_BUFFER_ID, block));
        OK(cu.MemFree(block));
        CHECK(is_managed && !is_known(block));
    }
    CHECK(ids[0] != ids[1]);
}

CASE(bad_managed_calls_fail_and_change_nothing)
{
    CUdeviceptr block = 0;
    CHECK_EQUAL(cu.MemAllocManaged(&block, 0, CU_MEM_ATTACH_GLOBAL), CUDA_ERROR_INVALID_VALUE);
    OK(cu.MemFree(allocate_managed(SIZE)));
    CHECK_EQUAL(cu.MemAllocManaged(&block, SIZE, 0), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemAllocManaged(&block, SIZE, CU_MEM_ATTACH_SINGLE), CUDA_ERROR_INVALID_VALUE);
    block = allocate_managed(SIZE);
    CHECK_EQUAL(cu.MemFreeHost(host_pointer(block)), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemFree(block + 512), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.MemFreeAsync(block, NULL), CUDA_ERROR_NOT_SUPPORTED);
    OK(cu.MemFree(block));
    CHECK_EQUAL(cu.MemFree(block), CUDA_ERROR_INVALID_VALUE);
    CHECK(allocate_managed(SIZE) != allocate_managed(SIZE));
}

CASE(free_waits_when_it_is_of_managed_memory)
{
    struct hold hold = hold_prepare();
    for (int round = 0; round < 2; round++) {
        CUdeviceptr block = allocate_managed(SIZE);
        hold_briefly(&hold);
        OK(cu.MemFree(block));
        CHECK(hold_has_ended(&hold));
    }
}

CASE(managed_memory_passes_between_the_cpu_and_the_gpu)
{
    CUfunction increment = kernel_load("increment");
    for (unsigned char round = 0; round < 3; round++) {
        CUdeviceptr block = allocate_managed(SIZE);
        uint32_t *words = memset(host_pointer(block), round, SIZE);
        OK(kernel_launch(increment, block + SIZE - 8, 2, NULL) || cu.CtxSynchronize());
        CHECK(words[0] == round * 0x01010101U && words[SIZE / 4 - 1] == words[0] + 1);
        OK(cu.MemFree(block));
    }
}
