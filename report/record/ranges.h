/* A set of disjoint ranges of addresses, which are parts of the caller's records. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start;
    size_t size;
};

/* A zeroed set is empty. */
struct ranges {
    void *tree;
};

/* NULL if no range has the address. */
struct range *ranges_find(const struct ranges *ranges, uint64_t address);

/* Empties the range if it overlaps another, or if the host has no memory. */
void ranges_add(struct ranges *ranges, struct range *range);

/* Empties the range, which must be in the set unless it is empty already. */
void ranges_remove(struct ranges *ranges, struct range *range);
