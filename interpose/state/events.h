/* The one stream of events, and the list of its readers. */
#pragma once

#include "interpose/state/live.h"
#include "report/record/event.h"

/* Gives a new block its stack and its time, and emits its allocation. */
NEEDS_LOCK void events_emit_allocation(struct block *block, enum event_type type,
                                       struct stack *stack, uint64_t nanoseconds);

/* An event can be made before the block's record goes, and be emitted afterwards. */
struct event event_of(const struct block *block, enum event_type type, struct stack *freed);

/* Any event but an allocation ends the block's reference to its stack. */
NEEDS_LOCK void events_emit(const struct event *event);

/* How many events there have been. */
NEEDS_LOCK uint64_t events_count(void);

/* A count that moves with each allocation and free of a pooled block. */
NEEDS_LOCK uint64_t events_activity(void);

/* Moves that count when a block reaches the cache some time after its free. */
NEEDS_LOCK void events_note_activity(void);
