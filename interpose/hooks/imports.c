/* The hooks that import another process's memory, and close it. */
#include "interpose/allocator/imports.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
HOOK(cuIpcOpenMemHandle, (CUdeviceptr *out, CUipcMemHandle handle, unsigned flags),
     imports_note_mapping(RETRY_ON_OOM(driver.cuIpcOpenMemHandle(out, handle, flags)), out, CALL_SITE))
HOOK(cuIpcOpenMemHandle_v2, (CUdeviceptr *out, CUipcMemHandle handle, unsigned flags),
     imports_note_mapping(RETRY_ON_OOM(driver.cuIpcOpenMemHandle_v2(out, handle, flags)), out,
                          CALL_SITE))
HOOK(cuIpcCloseMemHandle, (CUdeviceptr address), imports_close_mapping(address, CALL_SITE))

HOOK(cuMemPoolImportPointer, (CUdeviceptr *out, CUmemoryPool pool, CUmemPoolPtrExportData *data),
     imports_note_pool_block(RETRY_ON_OOM(driver.cuMemPoolImportPointer(out, pool, data)), out,
                             CALL_SITE))
HOOK(cuMemImportFromShareableHandle,
     (CUmemGenericAllocationHandle *out, void *shared, CUmemAllocationHandleType type),
     imports_note_handle(RETRY_ON_OOM(driver.cuMemImportFromShareableHandle(out, shared, type)), out,
                         CALL_SITE))
