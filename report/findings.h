/* All that a report says, for the text and the JSON alike. */
#pragma once

#include "report/incident.h"
#include "report/stats.h"
#include "report/suppress.h"

struct report {
    bool at_exit;
    const struct account *memories; /* copies, of those that were used */
    size_t memory_count;
    struct stream_stats streams;
    uint64_t unpooled[UNPOOLED_KINDS];
    struct groups groups;
    struct incidents incidents;

    /* report_write() sets these. */
    const struct suppression *suppressions;
    const char *advice;
};
