/* The calls that allocate. They wait for a kernel only as a last resort when memory runs out. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "pool/kind.h"
#include "report/unwind.h"

/* `out` points to a device or host pointer, and `size` is not 0. `site` is the program's call. */
CUresult allocate_block(enum memory_kind kind, unsigned flags, void *out, size_t size,
                        const struct site *site);

CUresult allocate_rows(CUdeviceptr *out, size_t *out_pitch, size_t width, size_t height,
                       unsigned element_size, const struct site *site);
