/* The part of a verdict that is about the program's results. */
#pragma once

#include "command/programs/comparison.h"

void verdict_print_outputs(const struct comparison *comparison);

/* For a program that went wrong with the pool. */
void verdict_print_cause(const struct comparison *comparison);
