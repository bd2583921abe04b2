/* What is no fault: the matches of the user's patterns, and frameworks' caches. */
#pragma once

#include "report/groups.h"

struct suppression {
    const char *pattern;
    struct total matched;     /* of a leak pattern, in the latest report */
    _Atomic uint64_t misuses; /* that a misuse pattern has matched so far */
    struct suppression *prev, *next;
};

/* Reads GPUPOOL_SUPPRESSIONS. */
void suppress_configure(void);

/*
 * Empties the groups that match, marks those that are a framework's cache, and returns the list of
 * all leak patterns. One thread at a time.
 */
const struct suppression *suppress(struct groups *groups);

/* Whether a misuse pattern matches the stack, which then counts it. From any thread. */
bool suppress_misuse(const struct stack *stack);
const struct suppression *suppress_misuse_patterns(void);

/* In the child of a fork. */
void suppress_forget_misuses(void);
