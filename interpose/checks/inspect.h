/* The last look for bad writes, before memory goes with a context or with the process. */
#pragma once

#include "interpose/state/context.h"

/* This thread must have the context closed. */
MAY_DROP_LOCK void inspect_context(const struct context *context);

WITHOUT_LOCK void inspect_at_exit(void);
