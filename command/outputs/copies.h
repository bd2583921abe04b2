/* One output of a program, as each run left it, and what comparing those copies showed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct copies {
    FILE **stock, **pooled;
    size_t stock_count, pooled_count;
};

/* What may differ beyond the words that vary without the pool. A level includes those before it. */
enum tolerance {
    STRICT,
    IGNORES_TIMINGS_AND_NOISE, /* timings, and figures that may be noise but may be results */
    IGNORES_COARSE_NUMBERS,    /* which are as likely to be results as timings without a unit */
};

struct difference {
    uint64_t position; /* the line, or a binary file's byte, from 1; or 0 if there is none */
    size_t run;        /* the first pooled run that has one */
    size_t runs;       /* how many have one */
    char stock_text[100], pooled_text[100];
};

struct share {
    uint64_t compared, all;
};

/* How much of one run without the pool was compared. A timing is no word or number here. */
struct coverage {
    struct share bytes, words, numbers, decimals;
    bool order_varies;
};
