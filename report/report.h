/* Writing the whole report, at exit or on request. */
#pragma once

#include "report/findings.h"

/* Applies the suppressions, and writes the text and the JSON. One thread at a time. */
void report_write(struct report *report);

/* Writes only the text about the blocks, of another process that ended without its report. */
void report_write_blocks(struct report *report, const char *process);

/* After either: whether there is a leak or misuse. */
bool report_has_faults(const struct report *report);
