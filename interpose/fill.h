/* GPUPOOL_FILL. */
#pragma once

#include "interpose/account.h"
#include "interpose/driver.h"

/* Without the lock. Returns when the zeros are in place for every stream. */
CUresult fill_with_zeros(enum memory_kind kind, uint64_t address, size_t size);
