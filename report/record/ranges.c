#include "report/record/ranges.h"

#include <search.h>

/* The ranges in the tree are disjoint, so "overlaps" can stand for "equals". */
static int compare(const void *first, const void *second)
{
    const struct range *a = first;
    const struct range *b = second;
    return a->start + a->size <= b->start ? -1 : b->start + b->size <= a->start;
}

struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    struct range **found =
        tfind(&(struct range){.start = address, .size = 1}, &ranges->tree, compare);
    return found ? *found : NULL;
}

void ranges_add(struct ranges *ranges, struct range *range)
{
    struct range **placed = tsearch(range, &ranges->tree, compare);
    if (!placed || *placed != range)
        range->size = 0;
}

void ranges_remove(struct ranges *ranges, struct range *range)
{
    if (range->size > 0)
        tdelete(range, &ranges->tree, compare);
    range->size = 0;
}
