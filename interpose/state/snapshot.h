/* Copies what a report needs out of the state, so that the slow writing holds up no allocation. */
#pragma once

#include <stdbool.h>

/* Without the lock. Writes a report, and returns whether it has a leak or misuse. */
bool snapshot_report(bool at_exit);

/* Without the lock. Whether the process is known to have made no CUDA allocation of any kind. */
bool snapshot_has_no_allocation(void);

/* In the child of a fork. */
void snapshot_reset(void);
