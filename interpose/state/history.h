/* What reports need of blocks that are gone: the last at each address, and the lost ones. */
#pragma once

#include "interpose/state/state.h"
#include "report/groups.h"
#include "report/record/event.h"

/* For any event but an allocation. Takes over the block's reference to its stack. */
NEEDS_LOCK void history_note(const struct event *event);

/* The last block to have been at `address`, if it is remembered, and whether it was ever freed. */
NEEDS_LOCK const struct block_info *history_recall(uint64_t address, bool *was_freed);

/* Adds the blocks that were live when their contexts went. */
NEEDS_LOCK void history_list_lost(struct groups *groups);
