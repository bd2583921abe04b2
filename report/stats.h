/* The statistics of one memory (one kind on one device), of the stream pool, and of the rest. */
#pragma once

#include "report/record/event.h"

struct stream_stats {
    uint64_t creations, hits;
};

/* Counts an event that has an account. */
void stats_note(const struct event *event);

void stats_print_unpooled(const uint64_t counts[ALL_KIND_COUNT]);
void stats_print_streams(const struct stream_stats *stats);
void stats_print(const struct account *account, bool at_exit);
