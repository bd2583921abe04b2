/* cuMemGetInfo: what would be free if no pooled process of this user's had a cache. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"

WITHOUT_LOCK CUresult mem_get_info(size_t *available, size_t *total);
