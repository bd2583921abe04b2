/* The part of compare's verdict that says where the time goes without the pool. */
#pragma once

#include "command/programs/tally.h"

/* `run` is the nanoseconds of the whole run that `counted` is of. */
void verdict_print_breakdown(const struct tally *counted, uint64_t run);
