/* Whether the pool changed one output of a program. */
#pragma once

#include "command/outputs/copies.h"

enum outcome { SAME, INCONCLUSIVE, DIFFERENT };

struct judgement {
    enum outcome outcome;
    bool is_identical, is_binary;
    struct coverage coverage;
    bool may_be_timing;           /* the output is DIFFERENT, but only in coarse numbers */
    struct difference difference; /* the one least easily explained, even if it was tolerated */
};

/* The copies must be at their starts, and at least two must be without the pool. */
struct judgement judge(const struct copies *copies);
