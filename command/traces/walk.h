/*
 * One pass through a trace: matches each free with its allocation, and keeps count of what the
 * program itself needs. It takes memory only for the blocks that are live at once.
 */
#pragma once

#include "command/traces/progress.h"
#include "command/traces/trace_reader.h"
#include "report/io/text.h"

/* Bytes, rounded as the driver rounds. */
struct footprint {
    size_t now, peak;
};

/* `change` wraps round for a release. */
static inline void footprint_add(struct footprint *footprint, size_t change)
{
    footprint->now += change;
    footprint->peak = MAX(footprint->peak, footprint->now);
}

struct usage {
    size_t capacity; /* 0 until the memory is first named */
    bool is_assumed; /* the trace does not give that */
    struct memory memory;
    uint64_t calls;
    size_t requested;
    struct footprint stock; /* what the driver alone would hold */
};

/* The caller sets `reader` and `progress`, and zeroes the rest. */
struct walk {
    struct trace_reader reader;
    struct progress progress;

    struct trace_row row; /* the current event; a free has its allocation's memory and size */
    size_t slot;          /* of its block: a small number that no other live block has */
    uint64_t events;
    struct usage usage[MEMORY_COUNT];
    struct footprint joint_stock[MEMORY_COUNT]; /* by memory_bounding(), less what is paged */

    struct walk_block *live, *spare;
    struct walk_context *contexts;
    size_t slot_count, most_contexts;
    uint64_t unmatched_frees, first_unmatched_line;
};

/* Takes "-" for standard input. NULL after a message. */
FILE *walk_open(const char *path);

/* False at the end, or after a complaint. */
bool walk_next(struct walk *walk);

/* Frees the records, and leaves the file open. False if there was a complaint. */
bool walk_finish(struct walk *walk);
