/* The peaks of a few quantities over time, in a fixed space however long that time is. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SERIES_LIMIT = 7, TIMELINE_STEPS = 1024 };

struct levels {
    size_t of[SERIES_LIMIT];
};

/* A zeroed timeline is empty. */
struct timeline {
    struct levels peaks[TIMELINE_STEPS];
    size_t last;    /* the last step in use */
    unsigned shift; /* a step is 2 to this power long */
    struct levels now;
};

/* The levels hold from `time` on. A time before the last step counts as in it. */
void timeline_add(struct timeline *timeline, uint64_t time, struct levels levels);
