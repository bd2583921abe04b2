/*
 * Returning segments to the driver. Its plain free waits for all of the context's kernels. A free
 * in an idle stream of the pool's own does not, but only device memory can go that way.
 */
#pragma once

#include "interpose/state/context.h"
#include "interpose/state/launch_gate.h"

/* Opens the context's stream before any memory is cached, as a full card would refuse it. */
MAY_DROP_LOCK void release_prepare(struct context *context, enum memory_kind kind);

static inline bool release_is_prepared(const struct heap *heap)
{
    return heap_kind(heap)->frees_in_stream ? heap->context->route != ROUTE_UNKNOWN
                                            : launch_gate_is_installed();
}

static inline bool release_waits(const struct heap *heap)
{
    return !heap_kind(heap)->frees_in_stream || heap->context->route != ROUTE_STREAM;
}

/* Segments of one context's heaps of one kind. A zeroed batch is empty. */
struct batch {
    struct segment *segments;
    size_t count, page_bytes;
};

/*
 * Detaches an idle segment from its pool, and adds it to a batch from its heap. The record goes
 * first: the driver may hand the address out again before the free returns.
 */
NEEDS_LOCK void release_add(struct batch *batch, struct segment *segment);

/* Frees a batch. What the driver does not take is cached again. */
MAY_DROP_LOCK CUresult release_batch(const struct batch *batch);

/* Sleeps until something changes, if a batch is freeing that address. Returns whether it slept. */
MAY_DROP_LOCK bool release_await(uint64_t address);
