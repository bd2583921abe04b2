/* GPUPOOL_TRACE: a CSV row for each thing that happens to the pools. See docs/traces.md. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TRACE_TITLE "# gpupool trace "
enum { TRACE_VERSION = 1 };

/* The enum is in the order of the words. */
#define TRACE_OPS "alloc|free|memory|release|reset"
enum trace_op { TRACE_ALLOC, TRACE_FREE, TRACE_MEMORY, TRACE_RELEASE, TRACE_RESET };

struct trace_row {
    enum trace_op op;
    int device; /* or PINNED_DEVICE */
    uint64_t context;
    unsigned flags;
    uint64_t serial;
    size_t bytes, held;
    bool bypass; /* no setting would have kept this call from the driver */
};

/* One thread at a time, in the order of events. */
void trace_write(const struct trace_row *row);

/* Writes what is buffered, and from now on each row at once. */
void trace_finish(void);

/* In the child of a fork. */
void trace_reset(void);
