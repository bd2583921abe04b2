/* The GPUPOOL_* variables. */
#pragma once

#include "config/parse.h"

#include <limits.h>

enum verbosity { VERBOSITY_QUIET, VERBOSITY_WARNINGS, VERBOSITY_STATS, VERBOSITY_DEBUG };
enum fill { FILL_NONE, FILL_ZERO };

struct memory_options {
    struct amount cache_limit;
    struct amount max_size;
    struct block_list prealloc;
};

struct options {
    struct memory_options device, pinned;
    bool pooling;
    int fill;              /* enum fill */
    uint64_t idle_release; /* nanoseconds; 0 for never */
    int verbosity;         /* enum verbosity */
    char log[PATH_MAX];    /* a path pattern; empty for stderr */
    bool help;
};

/* Prints one line. */
typedef void options_printer(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads "NAME=value" strings. Each bad one is ignored, with a warning unless `warn` is NULL. */
void options_read(struct options *options, char *const *environment, options_printer *warn);

void options_print_help(options_printer *print);
