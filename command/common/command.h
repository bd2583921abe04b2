/* What the verbs of the gpupool command share. */
#pragma once

#include "report/io/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 125 to 127 are as in env(1), for verbs whose status is otherwise a program's. */
enum { EXIT_USAGE = 2, EXIT_CANNOT_PRELOAD = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

enum { FILE_LIMIT = 64 };

/* The settings that check gives its program, which its help also shows. */
#define CHECK_STACKS "64"
#define CHECK_QUARANTINE "256M"
#define CHECK_GUARD "256"
#define CHECK_FILL "poison"
#define CHECK_EXITCODE "1"

/* A command line. The settings in it have gone into the environment. */
struct arguments {
    char **operands; /* a program with its arguments, a trace, or records; ends with NULL */
    const char *runs, *budget, *pinned_budget, *output, *sort; /* NULL unless given */
    bool diff, once, keep_allocators;
    const char *files[FILE_LIMIT + 1];
};

/* A verb returns the exit status. */
int verb_run(const struct arguments *arguments);
int verb_check(const struct arguments *arguments);
int verb_profile(const struct arguments *arguments);
int verb_report(const struct arguments *arguments);
int verb_top(const struct arguments *arguments);
int verb_compare(const struct arguments *arguments);
int verb_library(const struct arguments *arguments);
int verb_completion(const struct arguments *arguments);
int verb_replay(const struct arguments *arguments);
int verb_tune(const struct arguments *arguments);
int verb_plot(const struct arguments *arguments);

static inline _Noreturn void out_of_memory(void)
{
    log_to_stderr("the host is out of memory");
    exit(EXIT_FAILURE);
}

static inline void *must(void *allocated)
{
    if (!allocated)
        out_of_memory();
    return allocated;
}

static inline double mebibytes(size_t bytes)
{
    return (double)bytes / (1 << 20);
}

#define uthash_fatal(message) out_of_memory()
