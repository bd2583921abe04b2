/* CUDA arrays. */
#include "tests/contract/contract.h"

#include <string.h>

#define BYTES CU_AD_FORMAT_UNSIGNED_INT8
#define FLOATS CU_AD_FORMAT_FLOAT
#define ONE_FLOAT .Format = FLOATS, .NumChannels = 1

/* All but the last few take the same memory, and differ in one thing from an earlier one. */
static const CUDA_ARRAY3D_DESCRIPTOR descriptors[] = {
    {.Width = 256, .Height = 128, ONE_FLOAT},
    {.Width = 128, .Height = 256, ONE_FLOAT},
    {.Width = 255, .Height = 128, ONE_FLOAT},
    {.Width = 256, .Height = 128, .Depth = 1, ONE_FLOAT},
    {.Width = 256, .Height = 128, .Depth = 1, ONE_FLOAT, .Flags = CUDA_ARRAY3D_LAYERED},
    {.Width = 256, .Height = 128, ONE_FLOAT, .Flags = CUDA_ARRAY3D_SURFACE_LDST},
    {.Width = 256, .Height = 128, ONE_FLOAT, .Flags = CUDA_ARRAY3D_TEXTURE_GATHER},
    {.Width = 256, .Height = 128, .Format = CU_AD_FORMAT_SIGNED_INT32, .NumChannels = 1},
    {.Width = 256, .Height = 128, .Format = BYTES, .NumChannels = 4},
    {.Width = 256, .Height = 128, .Format = CU_AD_FORMAT_UNORM_INT8X4, .NumChannels = 4},
    {.Width = 256, .Height = 128, ONE_FLOAT, .Flags = CUDA_ARRAY3D_DEFERRED_MAPPING},
    {.Width = 65536 + 256, .Height = 128, ONE_FLOAT},
    {.Width = 256, ONE_FLOAT},
    {.Width = 64, .Height = 64, .Depth = 6, ONE_FLOAT, .Flags = CUDA_ARRAY3D_CUBEMAP},
    {.Width = 16, .Height = 16, .Depth = 4096 + 6, .Format = BYTES, .NumChannels = 1},
    {.Width = 16, .Height = 16, .Depth = 6, .Format = BYTES, .NumChannels = 1},
};

static CUDA_ARRAY3D_DESCRIPTOR descriptor_of(CUarray array)
{
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    memset(&descriptor, 0, sizeof descriptor);
    OK(cu.Array3DGetDescriptor(&descriptor, array));
    return descriptor;
}

CASE(an_array_has_the_descriptor_that_was_asked_for)
{
    enum { COUNT = sizeof descriptors / sizeof *descriptors };
    for (size_t i = 0; i < 2 * (size_t)COUNT; i++) {
        CUarray array = NULL;
        OK(cu.Array3DCreate(&array, &descriptors[i % COUNT]));
        CUDA_ARRAY3D_DESCRIPTOR found = descriptor_of(array);
        const CUDA_ARRAY3D_DESCRIPTOR *asked = &descriptors[i % COUNT];
        CHECK(found.Width == asked->Width && found.Height == asked->Height &&
              found.Depth == asked->Depth);
        CHECK(found.Format == asked->Format && found.NumChannels == asked->NumChannels);
        CHECK_EQUAL(found.Flags, asked->Flags);
        OK(cu.ArrayDestroy(array));
    }
}

CASE(a_mipmapped_array_has_the_levels_that_were_asked_for)
{
    static const unsigned counts[] = {1, 3, 2, 3, 1};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        CUmipmappedArray whole = NULL;
        CUarray array = NULL;
        OK(cu.Array3DCreate(&array, &descriptors[0]) || cu.ArrayDestroy(array));
        OK(cu.MipmappedArrayCreate(&whole, &descriptors[0], counts[i]));
        CHECK_EQUAL(cu.MipmappedArrayGetLevel(&array, whole, counts[i]), CUDA_ERROR_INVALID_VALUE);
        OK(cu.MipmappedArrayGetLevel(&array, whole, counts[i] - 1));
        CHECK_EQUAL(descriptor_of(array).Width, 256 >> (counts[i] - 1));
        OK(cu.ArrayDestroy(array)); /* which does nothing to a level */
        OK(cu.MipmappedArrayDestroy(whole));
    }
}

CASE(the_levels_of_a_mipmapped_array_end_at_one_element)
{
    static const struct {
        CUDA_ARRAY3D_DESCRIPTOR descriptor;
        unsigned asked, made;
    } cases[] = {
        {.descriptor = {.Width = 256, .Height = 100, ONE_FLOAT}, .asked = 0, .made = 1},
        {.descriptor = {.Width = 256, .Height = 100, ONE_FLOAT}, .asked = 31, .made = 9},
        {.descriptor = {.Width = 16, .Height = 16, .Depth = 128, ONE_FLOAT},
         .asked = 100,
         .made = 8},
        {.descriptor =
             {.Width = 16, .Height = 16, .Depth = 128, ONE_FLOAT, .Flags = CUDA_ARRAY3D_LAYERED},
         .asked = 9,
         .made = 5},
        {.descriptor =
             {.Width = 2, .Height = 2, .Depth = 6, ONE_FLOAT, .Flags = CUDA_ARRAY3D_CUBEMAP},
         .asked = 9,
         .made = 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        CUmipmappedArray whole = NULL;
        CUarray level = NULL;
        OK(cu.MipmappedArrayCreate(&whole, &cases[i].descriptor, cases[i].asked));
        OK(cu.MipmappedArrayGetLevel(&level, whole, cases[i].made - 1));
        CHECK(cu.MipmappedArrayGetLevel(&level, whole, cases[i].made) != CUDA_SUCCESS);
        OK(cu.MipmappedArrayDestroy(whole));
    }
}

CASE(bad_array_calls_fail_and_change_nothing)
{
    CUarray array = create_array(2 * MIB);
    CUarray other = NULL;
    CHECK_EQUAL(cu.Array3DCreate(NULL, &descriptors[0]), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.Array3DCreate(&other, NULL), CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(
        cu.ArrayCreate(&other, &(CUDA_ARRAY_DESCRIPTOR){.Width = 0, .Height = 8, ONE_FLOAT}),
        CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.ArrayCreate(&other,
                               &(CUDA_ARRAY_DESCRIPTOR){
                                   .Width = 8, .Height = 8, .Format = FLOATS, .NumChannels = 3}),
                CUDA_ERROR_INVALID_VALUE);
    CHECK_EQUAL(cu.ArrayDestroy(NULL), CUDA_ERROR_INVALID_HANDLE);
    CHECK_EQUAL(cu.MipmappedArrayDestroy(NULL), CUDA_ERROR_INVALID_HANDLE);
    CHECK_EQUAL(cu.MemFree((uintptr_t)array), CUDA_ERROR_INVALID_VALUE);
    CHECK(!is_known((uintptr_t)array));
    OK(cu.ArrayDestroy(array));
    CHECK(create_array(2 * MIB) != create_array(2 * MIB));
}

CASE(free_waits_when_it_is_of_an_array)
{
    struct hold hold = hold_prepare();
    for (int round = 0; round < 2; round++) {
        CUarray array = create_array(2 * MIB);
        hold_briefly(&hold);
        OK(cu.CtxSetCurrent(round ? NULL : primary));
        OK(cu.ArrayDestroy(array));
        CHECK(hold_has_ended(&hold));
    }
}

CASE(creating_an_array_does_not_wait)
{
    struct hold hold = hold_prepare();
    OK(cu.ArrayDestroy(create_array(2 * MIB)));
    hold_until_released(&hold);
    create_array(2 * MIB);
    create_array(4 * MIB);
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}

CASE(arrays_follow_the_rules_of_a_capture)
{
    CUstream stream = gpu_stream();
    CUgraph graph = NULL;
    CUarray array = create_array(2 * MIB);
    OK(cu.ArrayDestroy(create_array(2 * MIB)));
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(cu.ArrayDestroy(create_array(2 * MIB)));
    OK(cu.StreamEndCapture(stream, &graph) || cu.GraphDestroy(graph));
    OK(cu.StreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK_EQUAL(cu.ArrayDestroy(array), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    CHECK_EQUAL(cu.StreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    OK(cu.ArrayDestroy(array));
}

CASE(no_array_outlives_a_reset)
{
    OK(cu.ArrayDestroy(create_array(2 * MIB)));
    OK(cu.DevicePrimaryCtxReset(0));
    gpu_use(0);
    size_t before = available();
    CHECK_EQUAL(descriptor_of(create_array(2 * MIB)).Height, 128);
    CHECK_EQUAL(before - available(), 2 * MIB);
}

/* With deferred frees, an array that is small for the card stays pending after its free. */
CASE(a_freed_array_counts_as_free)
{
    warm_up();
    size_t before = available();
    for (size_t size = 2 * MIB; size <= 32 * MIB; size *= 4) {
        CUarray array = create_array(size);
        CHECK_EQUAL(before - available(), size);
        OK(cu.ArrayDestroy(array));
        CHECK_EQUAL(available(), before);
    }
}

CASE(a_freed_array_serves_an_allocation_even_beside_a_kernel)
{
    struct hold hold = hold_prepare();
    CUarray arrays[] = {create_array(16 * MIB), create_array(16 * MIB)};
    fill_the_card();
    OK(cu.ArrayDestroy(arrays[0]));
    allocate(ON_DEVICE, 14 * MIB);
    OK(cu.ArrayDestroy(arrays[1]));
    hold_briefly(&hold);
    allocate(ON_DEVICE, 14 * MIB);
    hold_release(&hold);
}

CASE(a_freed_array_does_not_make_a_hopeless_allocation_wait)
{
    struct hold hold = hold_prepare();
    CUdeviceptr block = 0;
    warm_up();
    allocate(ON_DEVICE, 128 * MIB);
    OK(cu.ArrayDestroy(create_array(2 * MIB)));
    size_t too_much = available() + 64 * MIB;
    hold_until_released(&hold);
    CHECK_EQUAL(cu.MemAlloc(&block, too_much), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_EQUAL(cu.MemAllocAsync(&block, too_much, gpu_stream()), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK(!hold_has_ended(&hold));
    hold_release(&hold);
}
