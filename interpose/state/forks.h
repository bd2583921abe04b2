/*
 * The child of a fork shares the pinned memory that was live at the time, and may go on reading it
 * after the parent's free. So such a block must never get another owner.
 */
#pragma once

#include "interpose/state/context.h"

/* Call once, at load. */
void forks_watch(void);

/* Marks a block with the count of forks, as it gets its owner. */
NEEDS_LOCK void forks_stamp(struct block *block);

/* Whether a fork may have come since the block was marked. */
NEEDS_LOCK bool forks_have_shared(const struct block *block);
