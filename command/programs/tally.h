/* The JSON reports of one run's processes, added up. */
#pragma once

#include "pool/kind.h"

struct tally {
    size_t processes;
    uint64_t calls, driver_calls, driver_nanoseconds;
    uint64_t peak_stock[KIND_COUNT], peak_held[KIND_COUNT];
    uint64_t misuses;
    char advice[256], suggestion[256]; /* the last that any process gave */
};

struct tally tally_folder(const char *folder);
