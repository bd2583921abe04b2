/* The GPUPOOL_* variables. */
#pragma once

#include "config/parse.h"

#include <limits.h>

enum verbosity { VERBOSITY_QUIET, VERBOSITY_WARNINGS, VERBOSITY_STATS, VERBOSITY_DEBUG };
enum free_mode { FREE_WAIT, FREE_DEFER };
enum swept { SWEPT_PASS, SWEPT_FAIL };
enum fill { FILL_NONE, FILL_ZERO, FILL_POISON };

enum {
    STACK_DEPTH_MAX = 256,
    STACK_DEPTH_USUAL = 16,
    STREAM_POOL_MAX = 4096,
    COPY_THREADS_MAX = 64
};

struct duration {
    uint64_t nanoseconds; /* 0 for never, and for auto */
    bool is_auto;
};

/* A field is zero for a kind of memory that has no such variable. */
struct memory_options {
    struct amount cache_limit;
    struct amount min_size, max_size;
    struct block_list prealloc;
    struct amount arena;
    bool split, huge_pages;
};

struct options {
    struct memory_options device, pinned, managed, array, stream_ordered;
    bool pooling;
    int fill; /* enum fill */
    struct duration idle_release;
    bool sharing;
    unsigned copy_threads;
    int verbosity;      /* enum verbosity */
    char log[PATH_MAX]; /* a path pattern; empty for stderr */
    bool help;

    int free; /* enum free_mode */
    struct amount defer_limit;
    unsigned stream_pool;

    unsigned stacks;             /* frames to show */
    char suppressions[PATH_MAX]; /* a path pattern, or empty */
    struct amount quarantine;
    size_t guard;
    unsigned exit_code;     /* 0 for none */
    char json[PATH_MAX];    /* a path pattern, or empty */
    char trace[PATH_MAX];   /* a path pattern, or empty */
    char profile[PATH_MAX]; /* a path pattern, or empty */
    int swept;              /* enum swept */
    int report_signal;      /* 0 for none */
};

/* The settings of this process, which are constant from its first use of CUDA. */
extern struct options settings;

static inline bool profile_is_on(void)
{
    return settings.profile[0];
}

/* The name of a profile whose prefix is not given, or is only a folder. */
#define PROFILE_USUAL_NAME "gpupool-profile"

#define OPTION_PREFIX "GPUPOOL_"
enum { OPTION_NAME_LIMIT = 64 };

struct option {
    const char *name;
    bool is_replayed; /* pool/ reads it, so it can change what a replay predicts */
    int type;         /* `type` and `field` are for option_set() */
    size_t field;
    const char *words; /* to choose among, in the order of their enum; or NULL */
    const char *default_text;
    const char *help;
};

/* Ends with a NULL name. */
extern const struct option option_table[];

/* The option that is spelt most like `length` characters of `name`, in any case. */
const struct option *option_nearest(const char *name, size_t length);
const char *option_syntax(const struct option *option);
bool option_is_switch(const struct option *option);

/* Returns NULL, or what is wrong with the text, in which case the default is set. */
const char *option_set(struct options *options, const struct option *option, const char *text);

/* Prints one line. */
typedef void options_printer(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Reads "NAME=value" strings. Each bad one is ignored, with a warning unless `warn` is NULL. */
void options_read(struct options *options, char *const *environment, options_printer *warn);

#define OPTION_VALUES_HELP \
    "A SIZE is 4096, 512M, 1.5G, or 25% of the memory. A TIME is 500ms, 10s or 2min."

void options_print_help(options_printer *print);
