/* Why the pool could not help a program. */
#pragma once

#include "report/findings.h"

/* A sentence without its full stop, or NULL. */
const char *advice_for(const struct report *report);
