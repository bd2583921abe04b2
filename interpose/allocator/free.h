/* The calls that free. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "pool/account.h"
#include "report/stacks/unwind.h"

/* `site` is the program's call. */
WITHOUT_LOCK CUresult free_block(enum memory_kind kind, uint64_t address, const struct site *site);

/* `shape` is 0, or shape_of_any_mipmapped(). */
WITHOUT_LOCK CUresult free_array(const void *handle, uint64_t shape, const struct site *site);

/* `async` is the driver's cuMemFreeAsync in the caller's ABI. */
WITHOUT_LOCK CUresult free_in_stream(uint64_t address, CUstream stream,
                                     __typeof__(cuMemFreeAsync) *async, const struct site *site);
