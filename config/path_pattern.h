/* File names that tell processes apart: %p process ID, %h host name, %r rank, %% a percent sign. */
#pragma once

#include <stddef.h>

/* Returns NULL, or what is wrong with the pattern. */
const char *path_pattern_expand(const char *pattern, char *path, size_t capacity);
