/*
 * Who has each context's ring, and when it goes. Unpinning the slots waits for kernels, as it does
 * for the pinned cache, so a ring goes only while the GPU is idle.
 */
#pragma once

#include "interpose/state/context.h"

/* Takes the context's ring, and opens it if need be. False, at once, if it cannot be had. */
MAY_DROP_LOCK bool rings_take(struct context *context);
NEEDS_LOCK void rings_return(struct context *context);

/* Closes a context's ring unless a copy has it or a GPU is busy, and says whether it did. */
MAY_DROP_LOCK bool rings_release(context_id id);

NEEDS_LOCK bool rings_can_age(void);
MAY_DROP_LOCK void rings_age(void);
