/*
 * The process that writes the profiles of a job's processes that cannot write their own. It has a
 * session of its own, so that a SIGKILL to the command or its process group does not stop it.
 */
#pragma once

#include <stdbool.h>

/*
 * Begins the job, and starts the process. Returns what to pass to presenter_await(), or -1.
 * `scratch` is a folder to remove when the job has ended or cannot begin, or NULL.
 */
int presenter_start(const char *scratch);

/* Tells the presenter that the program has ended, and waits for the profiles so far. */
void presenter_await(int presenter, bool has_exited);
