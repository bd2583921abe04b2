/* GPUPOOL_TRACE: a CSV row for each thing that happens to the pools. See docs/traces.md. */
#pragma once

#include "report/record/event.h"

#define TRACE_TITLE "# gpupool trace "
enum { TRACE_VERSION = 1 };

/* The enum is in the order of the words. */
#define TRACE_OPS "alloc|free|memory|release|reset|query"
enum trace_op { TRACE_ALLOC, TRACE_FREE, TRACE_MEMORY, TRACE_RELEASE, TRACE_RESET, TRACE_QUERY };

struct trace_row {
    enum trace_op op;
    struct memory memory;
    uint64_t context;
    unsigned flags;
    uint64_t shape, serial;
    size_t bytes, held;
    bool bypass; /* no setting would have kept this call from the driver */
};

/* Queues a row, in the order of events. The row's memory and `held` are the account's. */
void trace_add_row(const struct account *account, struct trace_row row);

/* Takes the row's fields. A function would have every hit build a row, even with no trace. */
#define TRACE(account, ...) \
    (settings.trace[0] ? trace_add_row(account, (struct trace_row){__VA_ARGS__}) : (void)0)

/* Queues the row of an event that has an account, if a replay needs it. */
void trace_note(const struct event *event);

/*
 * Writes the caller's rows, and returns whether it had any. The caller must have cancellation
 * deferred, and not hold the pools' lock.
 */
bool trace_flush(void);

/* Writes what is queued, unless another thread is writing. Only a regular file cannot block. */
void trace_flush_others(bool may_block);

/* In the child of a fork. */
void trace_reset(void);
