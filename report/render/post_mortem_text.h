/* A profile's latest out-of-memory error, on one screen. One thread at a time. */
#pragma once

#include "report/render/line_list.h"

/* Prints nothing if there is no error, and only the request and the cause if it has been logged. */
void post_mortem_text_print(struct resolved_profile *resolved, summary_printer *print);

/* Prints the error to the log, as it happens. */
void post_mortem_text_log(struct resolved_profile *resolved);
