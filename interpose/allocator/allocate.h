/* The calls that allocate. They wait for a kernel only as a last resort when memory runs out. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "pool/kind.h"
#include "report/stacks/unwind.h"

/* `out` points to a device or host pointer, and `size` is not 0. `site` is the program's call. */
WITHOUT_LOCK CUresult allocate_block(enum memory_kind kind, unsigned flags, void *out, size_t size,
                                     const struct site *site);

/* `out` points to a handle of an array, mipmapped or not as the shape says, which is not 0. */
WITHOUT_LOCK CUresult allocate_array(void *out, uint64_t shape, const struct site *site);

/* After the driver has created an array that has no shape, in a call that began at `start`. */
WITHOUT_LOCK void allocate_note_odd_array(const void *handle, size_t size, uint64_t start,
                                          const struct site *site);

WITHOUT_LOCK CUresult allocate_rows(CUdeviceptr *out, size_t *out_pitch, size_t width,
                                    size_t height, unsigned element_size, const struct site *site);
