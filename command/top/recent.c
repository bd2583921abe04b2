#include "command/top/recent.h"

#include <sys/param.h>

#define SHORTEST_WINDOW (10 * SECOND)

/* The first allocations of a process would otherwise have a rate of gibibytes a second. */
#define SHORTEST_MEASUREMENT SECOND

/* The moments of a long run are far apart, so its window is this part of the run. */
enum { WINDOW_PART = 16 };

static uint64_t end_of(const struct space *space)
{
    return space->moments[space->moment_count - 1].time;
}

static uint64_t window_start(const struct space *space)
{
    uint64_t end = end_of(space);
    return end - MIN(end, MAX(SHORTEST_WINDOW, end / WINDOW_PART));
}

/* The moment whose interval has that time in it. */
static size_t moment_at(const struct space *space, uint64_t time)
{
    size_t at = 0;
    while (at + 1 < space->moment_count && space->moments[at + 1].start <= time)
        at++;
    return at;
}

struct range {
    uint64_t least, most;
};

static struct range range_of(const uint64_t *history, size_t first, size_t last)
{
    struct range range = {.least = UINT64_MAX};
    for (size_t i = first; i <= last; i++)
        range = (struct range){.least = MIN(range.least, history[i]),
                               .most = MAX(range.most, history[i])};
    return range;
}

/*
 * A moment is its interval's fullest instant, but the last one is any instant. A temporary buffer
 * would thus seem to fall, so a fall counts only if the whole later half of the window is lower.
 */
double recent_rate(const struct space *space, const uint64_t *history)
{
    uint64_t start = window_start(space);
    size_t first = moment_at(space, start);
    size_t last = space->moment_count - 1;
    uint64_t elapsed = end_of(space) - MAX(start, space->moments[first].time);
    if (first == last || elapsed < SHORTEST_MEASUREMENT)
        return 0;
    size_t middle = MIN(moment_at(space, start + (end_of(space) - start) / 2), last - 1);
    struct range earlier = range_of(history, first, middle);
    if (history[last] <= earlier.most && range_of(history, middle + 1, last).most >= earlier.least)
        return 0;
    return ((double)history[last] - (double)history[first]) * SECOND / (double)elapsed;
}

bool recent_has_memory(const struct space *space, const uint64_t *history)
{
    size_t first = moment_at(space, window_start(space));
    return range_of(history, first, space->moment_count - 1).most > 0;
}
