/* The statistics of one memory (one kind on one device), of the stream pool, and of the rest. */
#pragma once

#include "pool/account.h"

struct stream_stats {
    uint64_t creations, hits;
};

/* The kinds of allocation that are counted in all, since the pools see only some or none. */
enum {
    COUNTED_STREAM_ORDERED,
    COUNTED_MANAGED,
    COUNTED_VIRTUAL,
    COUNTED_REGISTERED,
    COUNTED_KINDS
};

void stats_print_unpooled(const uint64_t counts[COUNTED_KINDS]);
void stats_print_streams(const struct stream_stats *stats);
void stats_print(const struct account *account, bool at_exit);
