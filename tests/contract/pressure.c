/* Freed memory is there for whatever needs it next. */
#include "tests/contract/contract.h"

#include <stdlib.h>

/* Fills the card, then frees a fifth of it. The pool keeps that only if it is used twice. */
static size_t free_a_fifth_of_a_full_card(void)
{
    enum { COUNT = 8 };
    size_t size = available() / 5 / COUNT / (2 * MIB) * (2 * MIB);
    CUdeviceptr blocks[COUNT];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < COUNT; i++)
            blocks[i] = allocate(ON_DEVICE, size);
        if (round > 0)
            fill_the_card();
        for (int i = 0; i < COUNT; i++)
            OK(cu.MemFree(blocks[i]));
    }
    return size * COUNT;
}

CASE(freed_memory_counts_as_free)
{
    size_t before = available();
    OK(cu.MemFree(allocate(ON_DEVICE, 128 * MIB)));
    CUdeviceptr block = allocate(ON_DEVICE, 128 * MIB);
    CHECK(available() <= before - 128 * MIB);
    OK(cu.MemFree(block));
    CHECK(available() + 4 * MIB >= before && available() <= before);
}

/* The cases of the free figure warm up, as a checking option's first fill takes a driver's page. */
CASE(the_free_figure_moves_by_pages)
{
    warm_up();
    size_t before = available();
    CUdeviceptr blocks[] = {allocate(ON_DEVICE, 4096), allocate(ON_DEVICE, 4096)};
    CHECK_EQUAL(before - available(), 2 * MIB);
    OK(cu.MemFree(blocks[0]));
    CHECK_EQUAL(before - available(), 2 * MIB);
    OK(cu.MemFree(blocks[1]));
    CHECK_EQUAL(available(), before);
}

CASE(the_free_figure_moves_by_what_was_asked_for)
{
    warm_up();
    size_t unit = available() / 1000 / (2 * MIB) * (2 * MIB) + 2 * MIB;
    size_t before = available();
    for (size_t i = 1; i <= 6; i++) {
        OK(cu.MemFree(allocate(ON_DEVICE, 3 * unit)));
        allocate(ON_DEVICE, 2 * unit - 4096);
        CHECK_EQUAL(before - available(), i * 2 * unit);
    }
}

CASE(what_is_reported_as_free_can_be_allocated)
{
    size_t unit = available() / 1000 / (2 * MIB) * (2 * MIB) + 2 * MIB;
    size_t fifth = available() / 5;
    for (int round = 0; round < 2; round++)
        OK(cu.MemFree(allocate(ON_DEVICE, fifth)));
    for (int i = 0; i < 600; i++) {
        OK(cu.MemFree(allocate(ON_DEVICE, i % 60 ? 8192 : 3 * unit)));
        allocate(ON_DEVICE, i % 60 ? 5000 : 2 * unit);
    }
    allocate(ON_DEVICE, available() - 16 * MIB);
}

CASE(freed_memory_serves_a_larger_allocation)
{
    size_t freed = free_a_fifth_of_a_full_card();
    CUdeviceptr block = allocate(ON_DEVICE, freed - 8 * MIB);
    CHECK_EQUAL(cu.MemAlloc(&block, freed), CUDA_ERROR_OUT_OF_MEMORY);
}

CASE(freed_memory_serves_stream_ordered_allocation)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, free_a_fifth_of_a_full_card() / 2, NULL));
}

CASE(freed_memory_serves_virtual_allocation)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemGenericAllocationHandle handle = 0;
    OK(cu.MemCreate(&handle, free_a_fifth_of_a_full_card() / 2, &properties, 0));
}

CASE(freed_memory_serves_an_array)
{
    CUDA_ARRAY_DESCRIPTOR description = {
        .Width = 8192, .Height = 4096, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    CUarray array = NULL;
    free_a_fifth_of_a_full_card();
    OK(cu.ArrayCreate(&array, &description));
}

CASE(freed_memory_serves_a_new_context)
{
    free_a_fifth_of_a_full_card();
    create_context(0);
    allocate(ON_DEVICE, 32 * MIB);
}

CASE(freed_memory_serves_another_contexts_allocation)
{
    create_context(0);
    size_t freed = free_a_fifth_of_a_full_card();
    OK(cu.CtxPopCurrent(NULL));
    allocate(ON_DEVICE, freed / 2);
}

CASE(freed_memory_serves_a_module)
{
    CUmodule module = NULL;
    free_a_fifth_of_a_full_card();
    OK(cu.ModuleLoadData(&module, PTX_HEADER ".visible .global .b8 ballast[134217728];\n"));
}

static void check_starved_launch(const char *name)
{
    CUdeviceptr word = allocate(ON_DEVICE, 4);
    CUfunction kernel = kernel_load(name);
    fill(word, 0, 4, NULL);
    free_a_fifth_of_a_full_card();
    OK(kernel_launch(kernel, word, 1, NULL));
    CHECK(holds_only(word, 1, 1, NULL));
}

CASE(freed_memory_serves_a_kernels_stack)
{
    check_starved_launch("deep_stack");
}

CASE(freed_memory_serves_a_kernels_heap)
{
    check_starved_launch("heap");
}

static void check_returns_beside_a_kernel(CUresult (*call)(size_t), CUresult expected)
{
    struct hold hold = hold_prepare();
    warm_up();
    size_t freed = free_a_fifth_of_a_full_card();
    hold_until_released(&hold);
    CHECK_EQUAL(call(freed), expected);
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

static CUresult allocate_half(size_t freed)
{
    CUdeviceptr block = 0;
    return cu.MemAlloc(&block, freed / 2);
}

static CUresult allocate_half_in_stream_order(size_t freed)
{
    CUdeviceptr block = 0;
    return cu.MemAllocAsync(&block, freed / 2, gpu_stream());
}

static CUresult allocate_too_much(size_t freed)
{
    CUdeviceptr block = 0;
    CHECK_EQUAL(cu.MemAlloc(&block, 2 * freed), CUDA_ERROR_OUT_OF_MEMORY);
    return cu.MemAllocAsync(&block, 2 * freed, gpu_stream());
}

CASE(allocating_freed_memory_does_not_wait)
{
    check_returns_beside_a_kernel(allocate_half, CUDA_SUCCESS);
}

CASE(allocating_freed_memory_in_stream_order_does_not_wait)
{
    check_returns_beside_a_kernel(allocate_half_in_stream_order, CUDA_SUCCESS);
}

CASE(running_out_of_memory_does_not_wait)
{
    check_returns_beside_a_kernel(allocate_too_much, CUDA_ERROR_OUT_OF_MEMORY);
}

CASE(freed_memory_serves_an_allocation_beside_a_capture)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    size_t freed = free_a_fifth_of_a_full_card();
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    allocate(ON_DEVICE, freed / 2);
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
}

CASE(a_full_card_does_not_fail_a_free_beside_a_capture)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    CUdeviceptr pinned = allocate(ON_HOST, 1000);
    fill_the_card();
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(try_free(ON_HOST, pinned));
    OK(cu.StreamEndCapture(stream, &graph));
    OK(cu.GraphDestroy(graph));
}

/* Each small block could be served from a freed one of twice its size, wasting half the card. */
CASE(a_peak_of_98_percent_fits)
{
    size_t remaining = available() / 100 * 98;
    size_t size = (remaining / 200 / (2 * MIB) + 1) * (2 * MIB);
    for (; remaining >= 2 * size; remaining -= size) {
        OK(cu.MemFree(allocate(ON_DEVICE, 2 * size - 2 * MIB)));
        allocate(ON_DEVICE, size);
    }
    allocate(ON_DEVICE, remaining);
}

static size_t size_at_exit;

static void allocate_at_exit(void)
{
    CUdeviceptr block = 0;
    CHECK(cu.MemAlloc(&block, size_at_exit) != CUDA_ERROR_OUT_OF_MEMORY);
}

CASE(freed_memory_serves_an_exit_handler)
{
    OK(atexit(allocate_at_exit));
    size_at_exit = free_a_fifth_of_a_full_card() / 2;
}
