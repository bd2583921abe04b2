/* Where a memory had gone when an allocation of it failed. Any figure may be 0 for unknown. */
#pragma once

#include "report/analysis/growth.h"

struct shortage {
    const struct failure *failure;
    const struct resolved_stack *stacks; /* of the profile's samples */
    enum framework asker;     /* NO_FRAMEWORK for the program itself, or another library */
    enum framework framework; /* that asked, or whose cache is there */

    /* The three parts of what the profile's samples held. */
    uint64_t live, cached;
    uint64_t outside; /* the framework, in the blocks of other libraries */

    uint64_t cached_by[FRAMEWORK_COUNT]; /* the parts of `cached` */

    /* The rest of the card. */
    bool has_card;   /* `total` and `free` are known */
    bool is_divided; /* so is the context; otherwise `neighbours` includes it */
    uint64_t total, free, context, neighbours;
    uint64_t padding; /* what gpupool's segments have beyond their blocks, and cannot give back */
};

struct shortage shortage_of(const struct profile *profile, const struct resolved_stack *stacks,
                            const struct failure *failure);

bool shortage_is_outside(const struct shortage *shortage, const struct profile *profile,
                         size_t sample);

/* Weighs the lines by their part of `live`. */
void shortage_weigh(const struct shortage *shortage, struct lines *lines);
