/* Queries of a block, and the kinds of memory that gpupool by default only records. */
#include "bench/hooked/groups.h"
#include "bench/hooked/timing.h"

#include <stdio.h>
#include <unistd.h>

#define PAGE (2 * MIB)

static const CUmemAllocationProp on_gpu = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
static CUdeviceptr block, reserved;
static CUmemGenericAllocationHandle physical;
static int exported;

static void free_null(void)
{
    OK(cu.MemFree(0));
}

/* The attributes are among those that cudaPointerGetAttributes asks for. */
static void query_attributes(void)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                   CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    unsigned type = 0;
    int device = 0;
    CUdeviceptr address = 0;
    OK(cu.PointerGetAttributes(3, names, (void *[]){&type, &device, &address}, block));
}

static void query_range(void)
{
    CUdeviceptr base = 0;
    size_t size = 0;
    OK(cu.MemGetAddressRange(&base, &size, block + KIB));
}

static void make_array_pair(void)
{
    const CUDA_ARRAY_DESCRIPTOR shape = {
        .Width = 1024, .Height = 1024, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    CUarray array = NULL;
    OK(cu.ArrayCreate(&array, &shape));
    OK(cu.ArrayDestroy(array));
}

static void make_managed_pair(void)
{
    CUdeviceptr managed = 0;
    OK(cu.MemAllocManaged(&managed, 4 * MIB, CU_MEM_ATTACH_GLOBAL));
    OK(cu.MemFree(managed));
}

static void make_virtual_pair(void)
{
    OK(cu.MemCreate(&physical, PAGE, &on_gpu, 0));
    OK(cu.MemMap(reserved, PAGE, 0, physical, 0));
    OK(cu.MemUnmap(reserved, PAGE));
    OK(cu.MemRelease(physical));
}

static CUresult try_import_and_release(void)
{
    CUmemGenericAllocationHandle imported = 0;
    return cu.MemImportFromShareableHandle(&imported, host_pointer((uint64_t)exported),
                                           CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
               ?: cu.MemRelease(imported);
}

static void import_and_release(void)
{
    OK(try_import_and_release());
}

static void time_importing(void)
{
    CUmemAllocationProp shareable = on_gpu;
    shareable.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    OK(cu.MemCreate(&physical, PAGE, &shareable, 0));
    OK(cu.MemExportToShareableHandle(&exported, physical, shareable.requestedHandleTypes, 0));
    if (try_import_and_release() == CUDA_SUCCESS)
        time_row("importing and releasing memory", import_and_release);
    else
        fputs("This driver cannot import a process's own memory.\n", stderr);
    close(exported);
    OK(cu.MemRelease(physical));
}

void time_memory(void)
{
    block = allocate(ON_DEVICE, 4 * MIB);
    OK(cu.MemAddressReserve(&reserved, PAGE, 0, 0, 0));
    time_row("freeing a null pointer", free_null);
    time_row("cuPointerGetAttributes", query_attributes);
    time_row("cuMemGetAddressRange", query_range);
    time_row("array pair", make_array_pair);
    time_row("untouched managed pair", make_managed_pair);
    time_row("virtual pair with its mapping", make_virtual_pair);
    time_importing();
    OK(cu.MemFree(block));
}
