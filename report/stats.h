/* The statistics of one memory (a device, or pinned host memory), and of the stream pool. */
#pragma once

#include "pool/budget.h"

struct stats {
    uint64_t allocations, hits, frees;
    uint64_t late_frees; /* those of the frees that came after the driver had shut down */
    uint64_t driver_allocations, driver_frees, driver_nanoseconds;
    size_t lost_blocks, lost_bytes; /* still live when their context went */
};

struct stream_stats {
    uint64_t creations, hits;
};

void stats_print_streams(const struct stream_stats *stats);
void stats_print(int device, const struct stats *stats, const struct budget *budget, bool at_exit);
