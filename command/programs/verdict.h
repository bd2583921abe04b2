/* What a comparison found, in plain words on stdout. */
#pragma once

#include "command/programs/comparison.h"

void verdict_print(const struct comparison *comparison);

/* Says why no process reported. False if the preload is known not to have taken. */
bool verdict_explain_no_reports(const struct comparison *comparison);
