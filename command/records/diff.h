/* What changed from one profile to another, by line. */
#pragma once

#include "report/analysis/profile_reader.h"

/* Prints to standard output. */
void diff_print(const struct profile *before, const struct profile *after);
