/* Temporary files, in TMPDIR. Each function that fails has said why. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* Gives an absolute path. */
bool scratch_make_folder(char path[PATH_MAX]);
void scratch_remove_folder(const char *path);

bool scratch_write(const char *path, const void *data, size_t size);

/* Whether the folder takes another block. A program does not always notice that a write failed. */
bool scratch_has_space(const char *folder);

/* A nameless file with the rest of `source`, which may not be longer than `limit`; or NULL. */
FILE *scratch_copy(FILE *source, const char *name, size_t limit);
