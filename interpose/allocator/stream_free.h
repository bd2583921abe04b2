/* cudaFreeAsync of a carved block, which the driver cannot take. */
#pragma once

#include "interpose/state/events.h"

/* The block is cached when the stream gets this far. */
MAY_DROP_LOCK CUresult stream_free(struct block *block, CUstream stream, struct stack *stack);
