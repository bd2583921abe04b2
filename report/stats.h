/* The statistics of one memory (a device, or pinned), of the stream pool, and of the rest. */
#pragma once

#include "pool/account.h"

struct stream_stats {
    uint64_t creations, hits;
};

/* The kinds of allocation that are only counted. */
enum { UNPOOLED_STREAM_ORDERED, UNPOOLED_MANAGED, UNPOOLED_VIRTUAL, UNPOOLED_KINDS };

void stats_print_unpooled(const uint64_t counts[UNPOOLED_KINDS]);
void stats_print_streams(const struct stream_stats *stats);
void stats_print(const struct account *account, bool at_exit);
