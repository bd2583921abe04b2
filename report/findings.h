/* All that a report says, for the text and the JSON alike. */
#pragma once

#include "report/copy_stats.h"
#include "report/incident.h"
#include "report/stats.h"
#include "report/suppress.h"

struct report {
    bool at_exit, has_allocated;
    unsigned gaps;                  /* see outcome.h */
    const struct account *memories; /* copies, of those that were used */
    size_t memory_count;
    struct stream_stats streams;
    struct copy_stats copies;
    uint64_t calls[ALL_KIND_COUNT]; /* that have allocated, for the kinds that count them */
    struct groups groups;
    struct incidents incidents;

    /* report_write() sets these. */
    const struct suppression *suppressions;
    uint64_t unpooled[ALL_KIND_COUNT]; /* the part of `calls` that no cache could serve */
    const char *advice, *suggestion;
};
