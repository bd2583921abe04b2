/* Being the parent of the user's program. */
#pragma once

#include "command/launch/lost_preload.h"

/* From now on a signal that would end this process is noted, and reaches the child once. */
void child_relay_signals(void);

/* The last signal that was passed on, or 0. */
int child_interruption(void);

/* Forks, with a message if that fails. The child is killed if this process is. */
pid_t child_fork(void);

/* Returns the child's wait status. Meanwhile looks for a lost preload, unless `lost` is NULL. */
int child_await(pid_t child, struct lost_preload *lost);

/* Ends this process as the signal does, but with no core file. */
void child_end_by_signal(int number);

/* Launches a program as the only child, with signals relayed, and calls child_await(). */
int child_run(char **command, struct lost_preload *lost);

/* Ends this process by the signal of a wait status, or returns the exit status to end with. */
int child_pass_on(int status);
