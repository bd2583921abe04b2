/* The numbers in the kernel's text files, such as /proc/meminfo. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_FIGURE SIZE_MAX

/*
 * The sum of the numbers that follow either key at the start of a line, or NO_FIGURE. The second
 * key may be NULL, and "" matches every line.
 */
size_t kernel_text_sum(const char *path, const char *key, const char *other_key);
