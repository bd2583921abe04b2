/* Copies what a report needs out of the state, so that the slow writing holds up no allocation. */
#pragma once

#include "interpose/state/locking.h"
#include "report/render/files.h"

#include <stdbool.h>

/*
 * Writes a report and any profile. True if there is a leak or misuse; or, at exit, if something was
 * not checked.
 */
WITHOUT_LOCK bool snapshot_report(bool at_exit);

/* Writes only the profile, for a process that will not get to its report. */
WITHOUT_LOCK void snapshot_profile_at_exit(void);

/* Writes the profile so far, and prints this text of it in place of the summary. */
WITHOUT_LOCK void snapshot_profile(profile_text *text);

/* Whether the process is known to have made no CUDA allocation of any kind. */
WITHOUT_LOCK bool snapshot_has_no_allocation(void);

/* In the child of a fork. */
void snapshot_reset(void);
