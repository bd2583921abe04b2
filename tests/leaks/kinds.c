/*
 * Usage: kinds [WAY ENDING]
 * Makes 4 MiB in one way, or lists the ways. The ending is free, leave or reset.
 */
#include "tests/support/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE (4 * MIB)

static bool frees;

static void managed(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocManaged(&block, SIZE, CU_MEM_ATTACH_GLOBAL));
    OK(frees && cu.MemFree(block));
}

static void stream_ordered(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, SIZE, NULL));
    OK(frees && cu.MemFreeAsync(block, NULL));
}

static void stream_ordered_across_contexts(void)
{
    CUdeviceptr block = 0;
    OK(cu.MemAllocAsync(&block, SIZE, NULL) || cu.CtxSynchronize());
    OK(cu.DevicePrimaryCtxRelease(0));
    gpu_use(0);
    OK(frees && cu.MemFreeAsync(block, NULL));
}

static void in_a_tuned_pool(void)
{
    CUmemoryPool pool = NULL;
    CUdeviceptr block = 0;
    OK(cu.DeviceGetDefaultMemPool(&pool, 0));
    OK(cu.MemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){~0ULL}));
    OK(cu.MemAllocAsync(&block, SIZE, NULL));
    OK(frees && cu.MemFreeAsync(block, NULL));
}

static void in_a_pool_of_its_own(void)
{
    CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemoryPool pool = NULL;
    CUdeviceptr block = 0;
    OK(cu.MemPoolCreate(&pool, &properties));
    OK(cu.MemAllocFromPoolAsync(&block, SIZE, pool, NULL));
    OK(frees && (cu.CtxSynchronize() || cu.MemFree(block)));
}

static void array(void)
{
    CUarray block = NULL;
    OK(cu.ArrayCreate(&block, &(CUDA_ARRAY_DESCRIPTOR){1024, 1024, CU_AD_FORMAT_FLOAT, 1}));
    OK(frees && cu.ArrayDestroy(block));
}

static void too_wide_to_pool(void)
{
    CUarray block = NULL;
    OK(cu.ArrayCreate(&block, &(CUDA_ARRAY_DESCRIPTOR){65536, 16, CU_AD_FORMAT_FLOAT, 1}));
    OK(frees && cu.ArrayDestroy(block));
}

/* A call that the driver refuses frees nothing. */
static void registered(void)
{
    char *block = aligned_alloc(4096, SIZE);
    OK(cu.MemHostRegister(block, SIZE, 0));
    CHECK(cu.MemHostUnregister(block + 4096) != CUDA_SUCCESS);
    OK(frees && cu.MemHostUnregister(block));
} // NOLINT(clang-analyzer-unix.Malloc)

static CUmemGenericAllocationHandle create(size_t size, CUmemLocationType place)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, .location.type = place};
    CUmemGenericAllocationHandle handle = 0;
    OK(cu.MemCreate(&handle, size, &properties, 0));
    return handle;
}

static void never_mapped(void)
{
    CUmemGenericAllocationHandle handle = create(SIZE, CU_MEM_LOCATION_TYPE_DEVICE);
    OK(frees && cu.MemRelease(handle));
}

static void virtual_on_the_host(void)
{
    CUmemGenericAllocationHandle handle = create(SIZE, CU_MEM_LOCATION_TYPE_HOST_NUMA);
    OK(frees && cu.MemRelease(handle));
}

/* Each handle is released before the next is made, and so could have the same value. */
static CUdeviceptr map_pieces(size_t count)
{
    CUdeviceptr start = 0;
    OK(cu.MemAddressReserve(&start, SIZE, 0, 0, 0));
    for (size_t at = 0; at < SIZE; at += SIZE / count) {
        CUmemGenericAllocationHandle handle = create(SIZE / count, CU_MEM_LOCATION_TYPE_DEVICE);
        OK(cu.MemMap(start + at, SIZE / count, 0, handle, 0));
        OK(cu.MemRelease(handle));
    }
    return start;
}

static void held_by_mappings(void)
{
    CUdeviceptr start = map_pieces(2);
    OK(frees && cu.MemUnmap(start, SIZE));
}

static void held_by_a_second_handle(void)
{
    CUdeviceptr start = map_pieces(1);
    CUmemGenericAllocationHandle handle = 0;
    OK(cu.MemRetainAllocationHandle(&handle, host_pointer(start)));
    OK(cu.MemUnmap(start, SIZE));
    OK(frees && cu.MemRelease(handle));
}

#define WAY(function, memory) {#function, memory, function},
static const struct way {
    const char *name, *memory;
    void (*make)(void);
} ways[] = {
    /* clang-format off */
    WAY(managed, "managed")
    WAY(stream_ordered, "stream-ordered")
    WAY(stream_ordered_across_contexts, "stream-ordered")
    WAY(in_a_tuned_pool, "stream-ordered")
    WAY(in_a_pool_of_its_own, "stream-ordered")
    WAY(array, "array")
    WAY(too_wide_to_pool, "array")
    WAY(registered, "registered")
    WAY(never_mapped, "virtual")
    WAY(virtual_on_the_host, "pinned")
    WAY(held_by_mappings, "virtual")
    WAY(held_by_a_second_handle, "virtual")
    /* clang-format on */
};

int main(int argc, char **argv)
{
    for (const struct way *way = ways; way < ways + sizeof ways / sizeof *ways; way++) {
        if (argc < 3) {
            printf("%s\n", way->name);
        } else if (strcmp(argv[1], way->name) == 0) {
            CHECK(gpu_load());
            gpu_use(0);
            frees = strcmp(argv[2], "free") == 0;
            way->make();
            OK(cu.CtxSynchronize());
            OK(strcmp(argv[2], "reset") == 0 && cu.DevicePrimaryCtxReset(0));
            printf("%s\n", way->memory);
        }
    }
    return 0;
}
