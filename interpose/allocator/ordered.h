/*
 * Stream-ordered blocks. The driver allocates and frees each one, as only it knows the order of the
 * streams. Those from a default pool are recorded, so that retention.h knows what is in use. The
 * others are only tracked.
 */
#pragma once

#include "interpose/state/events.h"
#include "report/stacks/unwind.h"

/* After the program's call at `site`, which began at `start` on the clock. */
WITHOUT_LOCK void ordered_note_allocation(uint64_t address, size_t size, uint64_t start,
                                          const struct site *site);

/* Emits the free of a stream-ordered block, and moves its pool's threshold. */
MAY_DROP_LOCK void ordered_note_free(const struct event *event);

/* The driver had no memory for a call. That is put down to the current GPU, whatever the pool. */
WITHOUT_LOCK void ordered_note_refusal(size_t size, const struct site *site);

WITHOUT_LOCK CUresult ordered_trim(CUmemoryPool pool, size_t most);
