/* Copies what a report needs out of the state, so that the slow writing holds up no allocation. */
#pragma once

#include "interpose/state/locking.h"
#include "report/record/block_info.h"

#include <stdbool.h>

/*
 * Writes a report and any profile. True if there is a leak or misuse; or, at exit, if something was
 * not checked.
 */
WITHOUT_LOCK bool snapshot_report(bool at_exit);

/* Writes only the profile, for a process that will not get to its report. */
WITHOUT_LOCK void snapshot_profile_at_exit(void);

/* Adds an allocation that ran out of memory to the profile, explains it, and writes the profile. */
WITHOUT_LOCK void snapshot_failure(struct memory memory, size_t size, const struct site *site);

/* Whether the process is known to have made no CUDA allocation of any kind. */
WITHOUT_LOCK bool snapshot_has_no_allocation(void);

/* In the child of a fork. */
void snapshot_reset(void);
