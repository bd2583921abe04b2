/* The one way from an owner back to the pool. */
#pragma once

#include "interpose/state/events.h"

/*
 * Notes the free, whose stack is `freed`, and caches the block; or withholds it, if the GPU or a
 * check may still touch it, for pool_give() to cache later.
 */
MAY_DROP_LOCK void recycle(struct block *block, struct stack *freed, enum event_type how,
                           bool may_trim);
