#include "report/caches/holes.h"

#include "report/caches/caches.h"

#include <stdlib.h>
#include <sys/param.h>

static uint64_t end_of(const struct extent *extent)
{
    return extent->range.start + extent->range.size;
}

static int compare_starts(const void *first, const void *second)
{
    const struct extent *a = first;
    const struct extent *b = second;
    return (a->range.start > b->range.start) - (a->range.start < b->range.start);
}

static int compare_samples(const void *first, const void *second)
{
    const struct pinning *a = first;
    const struct pinning *b = second;
    return (a->sample > b->sample) - (a->sample < b->sample);
}

/* A walk through the segments and the tensors, both in the order of their addresses. */
struct walk {
    const struct extent *tensor, *end;
    uint64_t hole_start;
    struct holes holes;
};

static void note_hole(struct walk *walk, uint64_t end)
{
    walk->holes.largest = MAX(walk->holes.largest, size_less(end, walk->hole_start));
}

/* What a sample's tensors, or with 0 all tensors, have of the segment that the walk is in. */
static uint64_t bytes_in(const struct walk *walk, const struct extent *segment, uint64_t sample)
{
    uint64_t bytes = 0;
    for (const struct extent *at = walk->tensor;
         at < walk->end && at->range.start < end_of(segment); at++)
        if (!sample || at->sample == sample)
            bytes += size_less(MIN(end_of(at), end_of(segment)),
                               MAX(at->range.start, segment->range.start));
    return bytes;
}

/* A segment that is mostly unused is put down to the largest of its tensors. */
static void walk_through(struct walk *walk, const struct extent *segment)
{
    struct pinning pinning = {0};
    uint64_t largest = 0;
    while (walk->tensor < walk->end && end_of(walk->tensor) <= segment->range.start)
        walk->tensor++;
    for (const struct extent *at = walk->tensor;
         at < walk->end && at->range.start < end_of(segment); at++) {
        note_hole(walk, at->range.start);
        walk->hole_start = MAX(walk->hole_start, end_of(at));
        pinning.sample = at->range.size > largest ? at->sample : pinning.sample;
        largest = MAX(largest, at->range.size);
    }
    note_hole(walk, end_of(segment));
    uint64_t used = bytes_in(walk, segment, 0);
    pinning.bytes = bytes_in(walk, segment, pinning.sample);
    pinning.unused = size_less(segment->range.size, used);
    if (pinning.sample && pinning.unused > MAX(used, largest))
        walk->holes.pinnings[walk->holes.pinning_count++] = pinning;
}

static void add_up_by_sample(struct holes *holes)
{
    struct pinning *pinnings = holes->pinnings;
    qsort(pinnings, holes->pinning_count, sizeof *pinnings, compare_samples);
    size_t count = 0;
    for (size_t i = 0; i < holes->pinning_count; i++) {
        if (count == 0 || pinnings[count - 1].sample != pinnings[i].sample) {
            pinnings[count++] = pinnings[i];
            continue;
        }
        pinnings[count - 1].bytes += pinnings[i].bytes;
        pinnings[count - 1].unused += pinnings[i].unused;
    }
    holes->pinning_count = count;
}

static struct holes find_among(struct extents segments, struct extents tensors)
{
    struct walk walk = {.tensor = tensors.items,
                        .end = tensors.items + tensors.count,
                        .holes.pinnings = calloc(segments.count, sizeof(struct pinning))};
    if (!walk.holes.pinnings)
        return walk.holes;
    qsort(segments.items, segments.count, sizeof(struct extent), compare_starts);
    qsort(tensors.items, tensors.count, sizeof(struct extent), compare_starts);
    for (const struct extent *at = segments.items; at < segments.items + segments.count; at++) {
        bool goes_on = at > segments.items && at->is_mapping && at[-1].is_mapping &&
                       end_of(at - 1) == at->range.start;
        if (!goes_on)
            walk.hole_start = at->range.start;
        walk_through(&walk, at);
    }
    add_up_by_sample(&walk.holes);
    return walk.holes;
}

struct holes holes_find(size_t space)
{
    struct extents segments;
    struct extents tensors;
    caches_list(space, &segments, &tensors);
    struct holes holes = segments.count > 0 ? find_among(segments, tensors) : (struct holes){0};
    free(segments.items);
    free(tensors.items);
    return holes;
}
