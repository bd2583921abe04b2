/* Finding what every run agrees on: amounts by key, added up in one round for each run. */
#pragma once

#include "command/common/command.h"
#include "command/outputs/figures.h"

#include <uthash.h>

struct run_count {
    uint64_t key;
    uint64_t amount, amount_now; /* in the first round, and in the one under way */
    bool varies, was_absent;     /* in a later round */
    union {                      /* for the caller to set */
        struct figures figures;  /* of a column */
        struct {
            uint64_t line, form;
        }; /* of a line */
    };
    UT_hash_handle hh;
};

/* A table of counts, which starts zeroed. */
struct run_counts {
    struct run_count *entries; /* in the order in which they came */
    size_t rounds;
};

/* A key that the first round did not have is ignored, and gives NULL. */
struct run_count *run_counts_add(struct run_counts *counts, uint64_t key, uint64_t amount);
void run_counts_end_round(struct run_counts *counts);

/* A look-up gives NULL if the key has no count, or no steady one. */
struct run_count *run_counts_find(const struct run_counts *counts, uint64_t key);
struct run_count *run_counts_find_steady(const struct run_counts *counts, uint64_t key);

void run_counts_free(struct run_counts *counts);
