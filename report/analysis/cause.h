/* The likeliest cause of an out-of-memory error. docs/out-of-memory.md gives the rules. */
#pragma once

#include "report/analysis/shortage.h"

/* One sentence; or none, if the card is unknown and no line leaks. Weigh the lines first. */
struct sentence cause_of(const struct shortage *shortage, const struct lines *lines);

/* How a weighed line was rising until the failure. */
struct rise cause_rise_of(const struct shortage *shortage, const struct lines *lines,
                          const struct line *line);
