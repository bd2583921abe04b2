/* Running the program for a comparison, each time with the same input and its output in files. */
#pragma once

#include "command/common/command.h"
#include "command/launch/lost_preload.h"
#include "command/launch/outcome_file.h"

#include <limits.h>
#include <stdio.h>

/* A counted run has the library with pooling off, to see what the driver alone does. */
enum run_mode { COUNTED, STOCK, POOLED, ZEROED };

struct trials {
    char **command;
    const char *const *files; /* of results, which the user has named; NULL ends them */
    char folder[PATH_MAX];
    int input;
    off_t input_start;
    struct lost_preload lost;      /* of the counted run */
    struct run_outcome unmeasured; /* of the first counted or pooled run that had a gap */
};

struct path {
    char chars[PATH_MAX + 32];
};

/* False after a message. Until trials_end(), a signal that would end this process is passed on. */
bool trials_begin(struct trials *trials, const struct arguments *arguments);

/* Ends this process if a signal was passed on. */
void trials_end(const struct trials *trials, bool keep_files);

/* Returns the seconds that it took; or -1 if it failed, after a message, or was interrupted. */
double trial_run(struct trials *trials, enum run_mode mode, unsigned number);

/* `suffix` is "out", "err", "outcomes", or "reports" for the folder of the processes' totals. */
struct path trial_path(const struct trials *trials, enum run_mode mode, unsigned number,
                       const char *suffix);

/* Repeats the last lines that a run wrote to stderr. */
void trial_show_errors(const struct trials *trials, enum run_mode mode, unsigned number);

const char *run_mode_name(enum run_mode mode);
