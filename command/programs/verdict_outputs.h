/* The part of a verdict that is about the program's results. */
#pragma once

#include "command/programs/comparison.h"

void verdict_print_outputs(const struct comparison *comparison);

/* Says why a program went wrong with the pool, as far as the zeroed run shows. */
void verdict_print_cause(const struct comparison *comparison);
