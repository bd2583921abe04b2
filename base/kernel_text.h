/* The numbers in the kernel's text files, such as /proc/meminfo. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define NO_FIGURE SIZE_MAX

/* NULL if the file cannot be read. It is closed on exec, and is no cancellation point. */
FILE *kernel_text_open(const char *folder, const char *name);

/*
 * The sum of the numbers that follow either key at the start of a line, or NO_FIGURE. The second
 * key may be NULL, and "" matches every line.
 */
size_t kernel_text_sum(const char *folder, const char *name, const char *key,
                       const char *other_key);
