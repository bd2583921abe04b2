/*
 * Comparing what the runs printed. A line is steady if every run without the pool prints it equally
 * often; the others, such as timings, vary anyway. Whatever those runs agree on must hold with the
 * pool: the steady lines, their order, and how many other lines there are.
 */
#pragma once

#include "command/programs/trial.h"

#include <stdint.h>

struct outputs {
    uint64_t steady, varying; /* lines of a run without the pool; the latter at most */
    bool order_varies;

    uint64_t line; /* where the first difference shows; 0 if there is none */
    unsigned pooled_run;
    char stock_text[100], pooled_text[100];
};

/* Of `runs` runs each way. False after a message. */
bool outputs_compare(const struct trials *trials, unsigned runs, struct outputs *outputs);

static inline bool outputs_differ(const struct outputs *outputs)
{
    return outputs->line > 0;
}
