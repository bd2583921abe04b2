/*
 * Frees that come too late. The driver shuts down in an exit handler, before the destructors of
 * objects that are older than its first use. Their frees fail, but what they free is no leak.
 */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "report/stacks/unwind.h"

/* Counts the live block at `address`, if there is one, as freed. */
WITHOUT_LOCK void free_after_shutdown(uint64_t address);

/* After the program's cuCtxGetCurrent() at `site`. Returns `result`. */
WITHOUT_LOCK CUresult free_after_shutdown_detect(CUresult result, const struct site *site);
