/* What is no leak: the matches of the user's patterns, and frameworks' caches. */
#pragma once

#include "report/groups.h"

struct suppression {
    const char *pattern;
    struct total matched; /* in the latest report */
    struct suppression *prev, *next;
};

/* Reads GPUPOOL_SUPPRESSIONS. */
void suppress_configure(void);

/*
 * Empties the groups that match, marks those that are a framework's cache, and returns the list of
 * all suppressions. One thread at a time.
 */
const struct suppression *suppress(struct groups *groups);
