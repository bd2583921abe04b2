/* The calls that describe or share memory: the driver sees segments, the program blocks. */
#pragma once

#include "interpose/allocator/view.h"
#include "interpose/state/locking.h"

/* The address to ask the driver about: one that it does not know, if the program has freed this. */
WITHOUT_LOCK uint64_t query_target(uint64_t address, enum purpose purpose);

WITHOUT_LOCK CUresult query_attribute(void *data, CUpointer_attribute attribute,
                                      CUdeviceptr address);
WITHOUT_LOCK CUresult query_attributes(unsigned count, CUpointer_attribute *attributes, void **data,
                                       CUdeviceptr address);
WITHOUT_LOCK CUresult query_set_attribute(const void *value, CUpointer_attribute attribute,
                                          CUdeviceptr address);
WITHOUT_LOCK CUresult query_range(CUdeviceptr *base, size_t *size, CUdeviceptr address);
WITHOUT_LOCK CUresult query_host_flags(unsigned *flags, void *pointer);
WITHOUT_LOCK CUresult query_ipc_handle(CUipcMemHandle *handle, CUdeviceptr address);

/* Whether the driver has the address as registered memory, although the program allocated it. */
WITHOUT_LOCK bool query_is_registered_by_pool(uint64_t address);
