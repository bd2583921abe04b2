/* Whether the pool changed one output of a program. */
#pragma once

#include "command/outputs/evidence.h"

enum outcome { SAME, INCONCLUSIVE, DIFFERENT };

struct judgement {
    enum outcome outcome;
    bool is_identical, is_binary;
    struct coverage coverage;
    struct difference difference; /* of text that is not DIFFERENT: one in timings alone, or none */
};

/* The copies are at their starts. It needs two without the pool. */
struct judgement judge(const struct copies *copies);
