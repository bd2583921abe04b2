#include "report/caches/ranges.h"

#include "base/hash.h"
#include "pool/size_class.h"

#include <search.h>
#include <string.h>

/* The ranges in the tree are disjoint, so "overlaps" can stand for "equals". */
static int compare(const void *first, const void *second)
{
    const struct range *a = first;
    const struct range *b = second;
    return a->start + a->size <= b->start ? -1 : b->start + b->size <= a->start;
}

struct range *ranges_find(struct ranges *ranges, uint64_t address)
{
    struct range **recent =
        &ranges->recent[hash_append(0, address / SIZE_PAGE) % RECENT_RANGE_COUNT];
    if (*recent && address - (*recent)->start < (*recent)->size)
        return *recent;
    struct range **found =
        tfind(&(struct range){.start = address, .size = 1}, &ranges->tree, compare);
    return *recent = found ? *found : NULL;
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
    memset(ranges->recent, 0, sizeof ranges->recent);
}
