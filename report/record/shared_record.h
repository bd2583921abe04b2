/*
 * The files in /dev/shm that hold the records of running processes. Such a file outlives its
 * process and is exact at its death, which a copy on disk is not. Its owner's lock tells whether
 * the process lives. A command that awaits a job's records holds the lock of one more file, named
 * for the job.
 */
#pragma once

#include "report/record/format.h"

#include <stdbool.h>

enum { SHARED_PATH_SIZE = 64 };

/* The name of the job that this process belongs to, or "". */
const char *shared_record_job(void);

/* Creates and locks an empty file for this process. Returns its descriptor, or -1. */
int shared_record_create(char path[SHARED_PATH_SIZE]);

/*
 * Names a new job in the environment. Returns a descriptor, which keeps the job's records from
 * being removed as stale while it is open; or -1.
 */
int shared_record_begin_job(void);
void shared_record_end_job(int job);

typedef void shared_record_visitor(const char *path, bool is_running, void *data);

/*
 * Visits the records of a job, or with NULL all that this user may read. Removes those that neither
 * have a process nor are awaited. `visit` may be NULL.
 */
void shared_record_visit(const char *job, shared_record_visitor *visit, void *data);
