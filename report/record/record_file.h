/* Records in files: on disk, where a checksum guards them, and in /dev/shm. */
#pragma once

#include "report/record/format.h"

/* The prefix of the process's files, which is empty if it is not profiled. */
const char *record_prefix(const struct record *record);

/* Sets the checksum, and replaces PREFIX.record. Returns 0 or an errno value. */
int record_file_write(struct record *record, const char *prefix);

/*
 * Each loads a record for the caller to free, and returns NULL; or returns what is wrong, as a
 * clause. Only the header has been checked.
 */
const char *record_file_load(const char *path, struct record **record);
const char *record_file_load_shared(const char *path, struct record **record);
