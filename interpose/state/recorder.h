/* Keeps a profile's record on disk, from a thread that runs as long as the process does. */
#pragma once

#include "interpose/state/locking.h"
#include "report/record/format.h"

/* Starts the thread if there is a profile, and it has not been started. */
WITHOUT_LOCK void recorder_start(void);

/*
 * Writes the record now, and returns a copy for the caller to free; or NULL if there is none. After
 * ENDING_EXIT, nothing more is written.
 */
WITHOUT_LOCK struct record *recorder_write(enum ending ending);

/* Keeps a copy of a record under the next number, so that snapshots can be compared. */
void recorder_keep_snapshot(struct record *record);

/* Tells the command that this process has presented or reported all that is in its record. */
WITHOUT_LOCK void recorder_finish(void);
