/* Files of "leak:pattern" and "misuse:pattern" lines, in LeakSanitizer's format. */
#pragma once

#include "config/options.h"

/* The fuzzer's build sets a limit that its inputs can reach. */
#ifndef SUPPRESSION_FILE_MAX
#define SUPPRESSION_FILE_MAX (1 << 20)
#endif

enum suppression_type { SUPPRESS_LEAK, SUPPRESS_MISUSE, SUPPRESSION_TYPE_COUNT };

typedef void pattern_taker(enum suppression_type type, const char *pattern);

/* Hands over each pattern, for the length of the call. What cannot be read gets one warning. */
void suppression_file_read(const char *path, pattern_taker *take, options_printer *warn);

/* A pattern matches anywhere in the text; * stands for anything, ^ and $ for the two ends. */
bool suppression_matches(const char *pattern, const char *text);
