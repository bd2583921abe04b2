/* Virtual memory, which is tracked but never pooled. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "report/stacks/unwind.h"

WITHOUT_LOCK CUresult virtual_create(CUmemGenericAllocationHandle *out, size_t size,
                                     const CUmemAllocationProp *properties,
                                     unsigned long long flags, const struct site *site);
WITHOUT_LOCK CUresult virtual_retain(CUmemGenericAllocationHandle *out, void *address);
WITHOUT_LOCK CUresult virtual_release(CUmemGenericAllocationHandle handle);
WITHOUT_LOCK CUresult virtual_map(CUdeviceptr address, size_t size, size_t offset,
                                  CUmemGenericAllocationHandle handle, unsigned long long flags);
WITHOUT_LOCK CUresult virtual_unmap(CUdeviceptr address, size_t size);
