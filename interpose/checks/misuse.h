/* Working out what the program did wrong, and reporting it. */
#pragma once

#include "interpose/state/events.h"

/* A bad free of an address in `block`, or in none. */
MAY_DROP_LOCK void misuse_of_free(const char *call, uint64_t address, const struct block *block,
                                  const struct site *site);

/*
 * After a call that ends something other than an allocation. Reports the call if the driver refused
 * it and `address` is in a live block. Returns `result`, which is the call's.
 */
WITHOUT_LOCK CUresult misuse_if_refused(CUresult result, const char *call, uint64_t address,
                                        const struct site *site);
