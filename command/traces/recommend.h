/* The outcome of gpupool tune: tables, and then lines that can all be pasted into a shell. */
#pragma once

#include "command/traces/search.h"

/* False, after a message, if there is nothing to recommend for a memory. */
bool recommend(const struct search searches[KIND_COUNT], const char *trace);
