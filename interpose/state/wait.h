/* The wait that makes a free a barrier, as the driver's is. */
#pragma once

#include "interpose/state/context.h"

/*
 * Returns once no work that is queued now can touch the heap's memory, or with the error that the
 * driver's free would have met. After out-of-memory the caller should reclaim memory and try again.
 * `current` is the thread's context if the caller knows it, which saves asking; or NO_CONTEXT.
 */
MAY_DROP_LOCK CUresult wait_for_heap(const struct heap *heap, context_id current);

/* Waits for a context when no free of the program's stands behind it: no capture can object. */
MAY_DROP_LOCK CUresult wait_for_own_sake(struct context *context);

/* wait_for_own_sake(), for when the context's events fail. */
MAY_DROP_LOCK CUresult wait_without_events(struct context *context);

/* Whether a plain free might wait now. On a driver without context events, it always might. */
MAY_DROP_LOCK bool wait_is_needed(struct context *context);

/*
 * Whether a plain free might wait for the work of any other context that can reach this one's
 * memory of a kind.
 */
MAY_DROP_LOCK bool wait_is_needed_for_others(context_id id, enum memory_kind kind);
