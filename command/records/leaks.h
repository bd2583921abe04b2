/* For `check`: the leaks of the processes that ended before they could report them. */
#pragma once

#include <stdbool.h>

/* Reads the settings that the reports follow. Call before the program can change their files. */
void leaks_prepare(void);

/* Reports on each record that the job's processes have left. Returns whether any has a leak. */
bool leaks_report_salvaged(void);
