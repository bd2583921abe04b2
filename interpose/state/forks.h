/*
 * The child of a fork shares the pinned memory that was live at the time, and may go on reading it
 * after the parent's free. So such a block must never get another owner.
 */
#pragma once

#include "interpose/state/context.h"

/* Call once, at load. */
void forks_watch(void);

/* With the lock held, as a block gets its owner. */
void forks_stamp(struct block *block);

/* With the lock held. Whether a fork may have come since then. */
bool forks_have_shared(const struct block *block);
