/* File names that tell processes apart: %p process ID, %h host name, %r rank, %% a percent sign. */
#pragma once

#include <limits.h>
#include <stddef.h>

/* Returns NULL, or what is wrong with the pattern. */
const char *path_pattern_expand(const char *pattern, char *path, size_t capacity);

/* Notes the directory that relative paths refer to, before the program can leave it. */
void path_pattern_remember_directory(void);

/*
 * Expands a pattern, relative to the remembered directory. The path is for the caller to free: the
 * host may have made this thread's stack small. NULL, with errno set, if there is none.
 */
char *path_pattern_resolve(const char *pattern);

/* The rank that the innermost launcher gave this process, as digits; or NULL. */
const char *path_pattern_rank(void);

/* The name of the variable that holds the rank; or NULL. */
const char *path_pattern_rank_variable(void);
