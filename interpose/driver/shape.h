/* All that tells one CUDA array's kind from another's, in one word. */
#pragma once

#include "interpose/driver/driver.h"

/*
 * 0 for an array that is left to the driver: one that is sparse, mapped later or meant for another
 * API, or whose format or dimensions are unusual. `levels` is 0 unless the array is mipmapped.
 */
uint64_t shape_of(const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels);

/* Stands for every mipmapped array in shape_destroy(), as 0 does for the others. */
uint64_t shape_of_any_mipmapped(void);

/* array_size() of such an array. */
size_t shape_size(uint64_t shape);

CUresult shape_create(uint64_t shape, uint64_t *handle);
CUresult shape_destroy(uint64_t shape, uint64_t handle);
