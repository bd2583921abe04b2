/* The hooks that create, map and release virtual memory. */
#include "interpose/allocator/virtual.h"
#include "interpose/hooks/bind.h"

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
ALLOCATION_HOOK(MEMORY_VIRTUAL, cuMemCreate,
     (CUmemGenericAllocationHandle *out, size_t size, const CUmemAllocationProp *properties,
      unsigned long long flags),
     virtual_create(out, size, properties, flags, CALL_SITE))
HOOK(cuMemRetainAllocationHandle, (CUmemGenericAllocationHandle *out, void *address),
     virtual_retain(out, address))
FREE_HOOK(MEMORY_VIRTUAL, cuMemRelease, (CUmemGenericAllocationHandle handle),
     virtual_release(handle))
HOOK(cuMemMap,
     (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
      unsigned long long flags),
     TIMED(MEMORY_VIRTUAL, MAPPING, virtual_map(address, size, offset, handle, flags)))
FREE_HOOK(MEMORY_VIRTUAL, cuMemUnmap, (CUdeviceptr address, size_t size),
     virtual_unmap(address, size))
