/* The JSON reports of one run's processes, added up. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tally {
    size_t processes;
    uint64_t calls, driver_calls, driver_nanoseconds;
    uint64_t peak_stock[2], peak_held[2]; /* by enum memory_kind */
    uint64_t misuses;
    char advice[256]; /* the last that any process gave */
};

struct tally tally_folder(const char *folder);
