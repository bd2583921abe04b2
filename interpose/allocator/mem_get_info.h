/* cuMemGetInfo: what would be free if no pooled process of this user's had a cache. */
#pragma once

#include "interpose/driver/cuda_api.h"

/* Without the lock. */
CUresult free_figure_get(size_t *available, size_t *total);
