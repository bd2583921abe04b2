/* cuMemGetInfo: what would be free if no pooled process of this user's had a cache. */
#pragma once

#include "interpose/driver/cuda_api.h"

/* Without the lock. */
CUresult mem_get_info(size_t *available, size_t *total);
