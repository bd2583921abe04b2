/*
 * Pinning the program's own memory. A registration is never cached, because the pool cannot see the
 * memory being unmapped.
 */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "report/stacks/unwind.h"

WITHOUT_LOCK CUresult registering_begin(void *start, size_t size, unsigned flags,
                                        const struct site *site);
WITHOUT_LOCK CUresult registering_end(void *start, const struct site *site);
