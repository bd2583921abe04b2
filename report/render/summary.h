/* A profile on one screen: the few lines of the program that lead in each measure. */
#pragma once

#include "report/render/line_list.h"

/* Says which process the profile is of, and how it ended. */
void summary_print_heading(const struct profile *profile, summary_printer *print);

void summary_print(struct resolved_profile *resolved, summary_printer *print);

/* summary_print() to the log, as statistics. */
void summary_log(struct resolved_profile *resolved);
