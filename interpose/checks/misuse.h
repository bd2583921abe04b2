/* Working out what the program did wrong, and reporting it. */
#pragma once

#include "interpose/state/ledger.h"

/* A bad free of an address in `block`, or in none. Entered with the lock held, and drops it. */
void misuse_of_free(const char *call, uint64_t address, const struct block *block,
                    const struct site *site);
