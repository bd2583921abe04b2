/*
 * Words that a correct program may print differently with the pool: durations, rates, times of day
 * and addresses. They are told by their looks, which can mislead, so the user is shown an example.
 */
#pragma once

#include "command/outputs/words.h"

/* Sets each word's `timing`, also on a number's unit: 1.2 ms may become 900 us. */
void timings_mark(struct line *line);
