/* Sharing memory with another process. A handle of virtual memory or of a pool shares no data. */
#include "tests/sim/sim.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

struct ipc_handle {
    pid_t process;
    int file;
    uint64_t offset, size, buffer_id;
};

static struct import {
    struct ipc_handle handle;
    CUdeviceptr address;
    unsigned references;
    bool is_from_pool;
    struct import *next;
} * imports;

static struct import *import_at(CUdeviceptr address)
{
    struct import *import = imports;
    while (import && (import->address != address || import->references == 0))
        import = import->next;
    return import;
}

size_t sim_size_of_import(CUdeviceptr address)
{
    const struct import *import = import_at(address);
    return import ? import->handle.size : 0;
}

static bool drop_reference(CUdeviceptr address, bool is_from_pool)
{
    struct import *import = import_at(address);
    if (!import || import->is_from_pool != is_from_pool)
        return false;
    import->references--;
    return true;
}

bool sim_free_pool_import(CUdeviceptr address)
{
    return drop_reference(address, true);
}

static CUresult export_block(CUdeviceptr address, enum allocation_type type, void *out)
{
    struct allocation *allocation = sim_find(address);
    if (!out || !allocation || allocation->type != type)
        return CUDA_ERROR_INVALID_VALUE;
    struct ipc_handle contents = {
        .process = getpid(), .size = allocation->size, .buffer_id = allocation->buffer_id};
    sim_export(allocation, &contents.file, &contents.offset);
    memset(out, 0, sizeof(CUipcMemHandle));
    memcpy(out, &contents, sizeof contents);
    return CUDA_SUCCESS;
}

static struct import *map(struct ipc_handle handle, bool is_from_pool)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", handle.process, handle.file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    char *start =
        mmap(NULL, handle.offset + handle.size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (start == MAP_FAILED)
        return NULL;
    struct import *import = malloc(sizeof *import);
    *import = (struct import){.handle = handle,
                              .address = (uintptr_t)start + handle.offset,
                              .is_from_pool = is_from_pool};
    LL_PREPEND(imports, import);
    return import;
}

static CUresult import_block(const void *exported, bool is_from_pool, CUdeviceptr *address)
{
    struct ipc_handle handle;
    memcpy(&handle, exported, sizeof handle);
    struct import *import = imports;
    while (import && memcmp(&import->handle, &handle, sizeof handle) != 0)
        import = import->next;
    import = import ?: map(handle, is_from_pool);
    if (!import)
        return CUDA_ERROR_INVALID_VALUE;
    import->references = is_from_pool ? 1 : import->references + 1;
    *address = import->address;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    return export_block(address, DEVICE, handle);
}

EXPORT CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    (void)flags;
    return import_block(&handle, false, address);
}

EXPORT CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    return drop_reference(address, false) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData *data, CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    return export_block(address, STREAM_ORDERED, data);
}

EXPORT CUresult cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool pool,
                                       CUmemPoolPtrExportData *data)
{
    ENTER(NEEDS_INIT);
    return pool ? import_block(data, true, address) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult export_descriptor(void *out, CUmemAllocationHandleType type,
                                  unsigned long long flags)
{
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR || flags)
        return CUDA_ERROR_INVALID_VALUE;
    *(int *)out = memfd_create("simulated-export", MFD_CLOEXEC);
    return CUDA_SUCCESS;
}

static bool is_descriptor(void *shared, CUmemAllocationHandleType type)
{
    return type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
           fcntl((int)(intptr_t)shared, F_GETFD) >= 0;
}

EXPORT CUresult cuMemPoolExportToShareableHandle(void *out, CUmemoryPool pool,
                                                 CUmemAllocationHandleType type,
                                                 unsigned long long flags)
{
    return pool ? export_descriptor(out, type, flags) : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *pool, void *shared,
                                                   CUmemAllocationHandleType type,
                                                   unsigned long long flags)
{
    return is_descriptor(shared, type) && !flags ? cuMemPoolCreate(pool, &(CUmemPoolProps){0})
                                                 : CUDA_ERROR_INVALID_VALUE;
}

EXPORT CUresult cuMemExportToShareableHandle(void *out, CUmemGenericAllocationHandle handle,
                                             CUmemAllocationHandleType type,
                                             unsigned long long flags)
{
    return handle ? export_descriptor(out, type, flags) : CUDA_ERROR_INVALID_VALUE;
}

/* The memory is charged to the exporter, so the importer's handle has no size. */
EXPORT CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                               CUmemAllocationHandleType type)
{
    CUmemAllocationProp properties = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    return is_descriptor(shared, type) ? cuMemCreate(handle, 0, &properties, 0)
                                       : CUDA_ERROR_INVALID_VALUE;
}
