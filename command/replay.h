/* Drives the engine from a trace, under the current settings, with addresses that are made up. */
#pragma once

#include "command/trace_reader.h"
#include "interpose/account.h"

/* Zero it. Afterwards the accounts have the statistics and the peaks. */
struct replay {
    struct account accounts[ACCOUNT_COUNT];
    struct index index;
    struct replay_heap *heaps;
    struct replay_block *live;
    uint64_t next_address;
};

/* False if the reader has complained. */
bool replay_run(struct replay *replay, struct trace_reader *reader);
