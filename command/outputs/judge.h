/* Whether the pool changed one output of a program. */
#pragma once

#include "command/outputs/copies.h"

enum outcome { SAME, INCONCLUSIVE, DIFFERENT };

struct judgement {
    enum outcome outcome;
    bool is_identical, is_binary;
    struct coverage coverage;
    bool may_be_timing;           /* the output is DIFFERENT, but only in coarse numbers */
    struct difference difference; /* which may have been forgiven */
};

/* The copies are at their starts. It needs two without the pool. */
struct judgement judge(const struct copies *copies);
