/* The part of a verdict that is about the calls that allocate and free. */
#pragma once

#include "command/programs/tally.h"

/* `stock_run` is the nanoseconds of a whole run without the pool. */
void verdict_print_calls(const struct tally *counted, const struct tally *pooled,
                         uint64_t stock_run);
