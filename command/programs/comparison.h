/* All that gpupool compare finds out. */
#pragma once

#include "command/programs/noise.h"
#include "command/programs/outputs.h"
#include "command/programs/tally.h"

struct comparison {
    struct trials trials;
    unsigned runs; /* without the pool, and as many with it */
    struct sample stock_time, pooled_time;
    double counted_time;
    struct tally counted, pooled; /* the latter of the run that held the most memory */
    size_t output_count;
    struct judgement outputs[1 + FILE_LIMIT];
    bool has_difference; /* in any output */
    bool zeroing_fixes;  /* one more run, in which new memory was zeroed, was right */
};
