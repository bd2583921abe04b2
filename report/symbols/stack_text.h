/* Stacks in the text reports. */
#pragma once

#include "report/stacks/module.h"

/*
 * Prints trimmed frames, under a title unless that is NULL, and nothing if there are none. A run of
 * frames in one library takes one line, which shows the outermost of them.
 */
void stack_text_print(const char *title, struct frames frames);
