/* One page for the profiles of several processes. */
#pragma once

#include "report/analysis/profile_reader.h"

enum { SIDE_BY_SIDE_LIMIT = 64 };

/* Writes PREFIX.html, with the profiles in the order of their ranks. False after a message. */
bool side_by_side_write(struct profile *profiles, size_t count, const char *prefix);
