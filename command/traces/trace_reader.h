/* Reads a trace a row at a time: gpupool's own, a CSV with some of its columns, or RMM's log. */
#pragma once

#include "command/traces/csv.h"
#include "report/record/trace.h"

enum trace_column {
    COLUMN_OP,
    COLUMN_ID,
    COLUMN_BYTES,
    COLUMN_TIME,
    COLUMN_THREAD,
    COLUMN_KIND,
    COLUMN_DEVICE,
    COLUMN_CONTEXT,
    COLUMN_FLAGS,
    COLUMN_BYPASS,
    COLUMN_HELD,
    COLUMN_SHAPE,
    COLUMN_COUNT
};

/* The caller sets `csv` and `wants_history`, and zeroes the rest. */
struct trace_reader {
    struct csv csv;
    bool wants_history; /* so a bad time, or a bad figure of what was held, is an error */

    char separator; /* 0 before the header */
    bool is_rmm;
    size_t field_count;
    int positions[COLUMN_COUNT]; /* of each column among the fields, or -1 */
    uint64_t time;               /* the latest so far, in nanoseconds */
    uint64_t latest_thread;      /* which gave that time, in RMM's log */
    uint64_t first_time;
    bool has_time, has_run_backwards;
    bool comma_parts_thousands, comma_parts_decimals;
};

/* False at the end, or after a complaint. */
bool trace_read(struct trace_reader *reader, struct trace_row *row);

static inline bool trace_has(const struct trace_reader *reader, enum trace_column column)
{
    return reader->positions[column] >= 0;
}
