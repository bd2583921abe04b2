/* A set of disjoint ranges of addresses, which are parts of the caller's records. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start;
    size_t size;
};

enum { RECENT_RANGE_COUNT = 1024 };

/* A zeroed set is empty. */
struct ranges {
    void *tree;
    struct range
        *recent[RECENT_RANGE_COUNT]; /* by page: the tree's nodes are seldom in the CPU's cache */
};

/* NULL if no range has the address. */
struct range *ranges_find(struct ranges *ranges, uint64_t address);

/* Empties the range if it overlaps another, or if the host has no memory. */
void ranges_add(struct ranges *ranges, struct range *range);

/* Empties the range, which must be in the set unless it is empty already. */
void ranges_remove(struct ranges *ranges, struct range *range);
