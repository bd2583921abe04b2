/* What every form of a profile says of an out-of-memory error, besides its list of live lines. */
#pragma once

#include "report/analysis/shortage.h"

enum { FACT_LIMIT = 16 };

/* A heading, or a row under one. */
struct fact {
    bool is_row;
    uint64_t bytes; /* of a row */
    struct sentence text;
};

struct post_mortem {
    struct shortage shortage;
    size_t count;
    struct fact facts[FACT_LIMIT];
    struct sentence cause; /* may be empty */
};

/* `stacks` has one for each sample, and then one for each failure. Weighs the lines. */
void post_mortem_make(struct post_mortem *post_mortem, struct lines *lines,
                      const struct resolved_stack *stacks, const struct failure *failure);
