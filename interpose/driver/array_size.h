/* The memory that a CUDA array takes. It is an estimate, since the driver does not say. */
#pragma once

#include "interpose/driver/cuda_api.h"

/* `levels` is what the program asked for, or 0. The size is 0 if the array has no memory yet. */
size_t array_size(const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels);

/* 0 unless the format is a plain integer or floating-point number. */
size_t array_channel_size(CUarray_format format);
