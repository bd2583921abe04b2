/*
 * Another process's memory, which stays allocated for as long as this process holds on to it. It is
 * tracked for leak reports.
 */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "report/stacks/unwind.h"

/* `result` is that of the program's call at `site`, and is returned. */
WITHOUT_LOCK CUresult imports_note_mapping(CUresult result, const CUdeviceptr *address,
                                           const struct site *site);
WITHOUT_LOCK CUresult imports_note_pool_block(CUresult result, const CUdeviceptr *address,
                                              const struct site *site);
WITHOUT_LOCK CUresult imports_note_handle(CUresult result,
                                          const CUmemGenericAllocationHandle *handle,
                                          const struct site *site);

WITHOUT_LOCK CUresult imports_close_mapping(CUdeviceptr address, const struct site *site);
