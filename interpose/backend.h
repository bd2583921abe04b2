/* Segments from the driver and back to it, counted and timed. Call these without the lock. */
#pragma once

#include "interpose/context.h"

/* `heap` is DEVICE_HEAP or the flags of pinned memory. `account` may be NULL. */
CUresult backend_allocate(struct account *account, unsigned heap, size_t size, uint64_t *address);
CUresult backend_free(struct account *account, uint64_t address);

/* The same free, uncounted: for a pointer that is not the pool's. */
CUresult backend_forward_free(enum memory_kind kind, uint64_t address);
