/* What a comparison found, in plain words on stdout. */
#pragma once

#include "command/programs/noise.h"
#include "command/programs/outputs.h"
#include "command/programs/tally.h"

struct comparison {
    struct trials trials;
    unsigned runs; /* each way */
    struct sample stock_time, pooled_time;
    struct tally counted, pooled; /* the latter of the run that held the most memory */
    struct outputs outputs;
};

void verdict_print(const struct comparison *comparison);

/* For a program of which no process reported. False if the preload is known not to have taken. */
bool verdict_explain_silence(const struct comparison *comparison);
