/* The whole report, made at exit or on request. */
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

/* Applies the suppressions, and writes the text and the JSON. One thread at a time. */
void report_write(struct report *report);

/* After report_write(): whether there is a leak or misuse. */
bool report_has_faults(const struct report *report);
