/*
 * Writing text without harming the host. Another process that writes to the same file or pipe can
 * come only between lines.
 */
#pragma once

#include <stdio.h>

/* The text is dropped if descriptor 2 is no longer the stderr that the process started with. */
void output_to_stderr(const char *text, size_t length);

/*
 * Appending and replacing return 0 or an errno value. Only appending takes a path pattern. A reader
 * sees a replaced file either whole or as it was.
 */
#define UNFINISHED_FORMAT ".%d.tmp" /* after the path, while the process of that ID replaces it */
int output_append(const char *pattern, const char *text, size_t length);
int output_replace(const char *path, const char *text, size_t length);

/* output_open() returns what open() does, and output_write() returns 0 or an errno value. */
int output_open(const char *path, int flags);
int output_write(int file, const char *text, size_t length);

/* output_replace(), with what `compose` writes. */
int output_compose(const char *path, void (*compose)(FILE *stream, const void *data),
                   const void *data);
