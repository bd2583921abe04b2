/* The records of the stream pool, by handle. */
#pragma once

#include "interpose/state/context.h"
#include "report/stats.h"

/* uthash would exit the host when malloc fails. */
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct stream_kind {
    context_id context;
    unsigned flags;
    int priority;
};

/* Only a stream that could be kept has a record. */
struct stream {
    CUstream handle;
    struct stream_kind kind;
    bool destroyed;             /* as far as the program knows */
    struct stream *prev, *next; /* in its context's list, while kept */
    UT_hash_handle hh;
};

extern struct stream_stats stream_table_stats GUARDED;

NEEDS_LOCK struct stream *stream_table_find(CUstream handle);

/* Does nothing if the stream has a record, or the host no memory for one. */
NEEDS_LOCK void stream_table_add(CUstream handle, const struct stream_kind *kind);
NEEDS_LOCK void stream_table_drop(struct stream *stream);

/* Drops the records of a context that is gone. */
NEEDS_LOCK void stream_table_forget(const struct context *context);
