/* Runs another program to its end, unseen by the host's wait() and its SIGCHLD handler. */
#pragma once

/*
 * Returns what the program printed, for the caller to free. Otherwise NULL, and errno is ENOENT if
 * it is not in PATH, or ETIMEDOUT if it was killed for taking too long. Call it in the workspace:
 * it needs a large stack, and every signal blocked.
 */
char *tool_run(char *const *arguments, int seconds);
