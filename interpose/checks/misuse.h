/* Working out what the program did wrong, and reporting it. */
#pragma once

#include "interpose/state/ledger.h"

/* A bad free of an address in `block`. Entered with the lock held, and drops it. */
void misuse_of_block(const char *call, uint64_t address, const struct block *block,
                     const struct site *site);

/* Without the lock. A free that the driver refused, of an address in no block. */
void misuse_of_unknown_pointer(const char *call, uint64_t address, const struct site *site);
