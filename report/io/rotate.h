/* An exec starts the library afresh, with the same settings and the same process ID. */
#pragma once

/*
 * Renames the file that the pattern names, if it was written after this process began. Returns its
 * new name for the caller to free, or NULL.
 */
char *rotate_if_recent(const char *pattern);
