/* The outputs of a comparison's runs. Number 0 is standard output, and the user's files follow. */
#pragma once

#include "command/outputs/judge.h"
#include "command/programs/trial.h"

enum { RUN_LIMIT = 100 };

/* When each of the user's files last changed. */
struct stamps {
    struct timespec of[FILE_LIMIT];
};

struct stamps outputs_stamp(const struct trials *trials);

/* Copies the user's files, which the run must have written. False after a message. */
bool outputs_collect(const struct trials *trials, const struct stamps *before, enum run_mode mode,
                     unsigned run);

struct path outputs_path(const struct trials *trials, size_t output, enum run_mode mode,
                         unsigned run);

/* Compares the first runs without the pool with the first in `mode`. False after a message. */
bool outputs_judge(const struct trials *trials, size_t output, unsigned stock_runs,
                   enum run_mode mode, unsigned runs, struct judgement *judgement);
