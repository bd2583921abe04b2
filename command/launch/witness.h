/*
 * A process in the command's group that only receives signals. A signal that reaches it too was
 * sent to the whole group or job, as by a terminal or a scheduler, and so has reached the program.
 */
#pragma once

#include <stdbool.h>

void witness_start(void);

/* Waits briefly for the signal. Safe in a signal handler, one call at a time. */
bool witness_has_seen(int number);
