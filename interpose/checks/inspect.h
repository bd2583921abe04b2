/* The last look for bad writes, before memory goes with a context or with the process. */
#pragma once

#include "interpose/state/context.h"

/* With the lock held, which it drops, while this thread has the context closed. */
MAY_DROP_LOCK void inspect_context(const struct context *context);

/* Without the lock. */
WITHOUT_LOCK void inspect_at_exit(void);
