/* Why the pool could not help a program, and how it could help more. */
#pragma once

#include "report/findings.h"

/* Each gives a sentence without its full stop, or NULL. */
const char *advice_for(const struct report *report);
const char *advice_to_gain_more(const struct report *report);
