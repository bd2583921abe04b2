/*
 * Seccomp filters can kill a process for a system call, and do not say for which. The driver starts
 * threads as it initialises, so the filters of that time allow it. A later one may not.
 */
#pragma once

#include <stdbool.h>

/* Notes the filters that are in force, at the first use of CUDA. */
void sandbox_remember(void);

/* Whether the calling thread has had a filter added since then. */
bool sandbox_has_tightened(void);
