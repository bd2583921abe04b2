/* Virtual memory, which is followed but never pooled. Call these without the lock. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "report/stacks/unwind.h"

CUresult virtual_create(CUmemGenericAllocationHandle *out, size_t size,
                        const CUmemAllocationProp *properties, unsigned long long flags,
                        const struct site *site);
CUresult virtual_retain(CUmemGenericAllocationHandle *out, void *address);
CUresult virtual_release(CUmemGenericAllocationHandle handle);
CUresult virtual_map(CUdeviceptr address, size_t size, size_t offset,
                     CUmemGenericAllocationHandle handle, unsigned long long flags);
CUresult virtual_unmap(CUdeviceptr address, size_t size);
