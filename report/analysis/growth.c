#include "report/analysis/growth.h"

#include <sys/param.h>

#define SHORTEST_RISE SECOND
#define SLOW_EXIT (5 * SECOND)

enum { LEAST_STEPS = 6, QUARTERS = 4 };

/* A history up to its highest point. */
struct series {
    const struct moment *moments;
    const uint64_t *bytes;
    uint64_t floor[HISTORY_LIMIT]; /* what was never given back after each moment */
    size_t settled;                /* the end of the run's first quarter, which may be warm-up */
    size_t start, top;             /* of the rise that followed */
};

static size_t last_by(const struct series *series, uint64_t time)
{
    size_t at = 0;
    while (at < series->top && series->moments[at + 1].time <= time)
        at++;
    return at;
}

static uint64_t duration_of(const struct series *series)
{
    return series->moments[series->top].time - series->moments[series->start].time;
}

/* The moment so many eighths of the way through the rise. */
static size_t after_eighths(const struct series *series, unsigned eighths)
{
    if (eighths == 8)
        return series->top;
    uint64_t start = series->moments[series->start].time;
    return MAX(series->start, last_by(series, start + duration_of(series) / 8 * eighths));
}

static void find_rise(struct series *series, size_t count, bool has_ended)
{
    const uint64_t *bytes = series->bytes;
    for (size_t i = 0; i < count; i++)
        if (series->moments[i].time <= series->moments[count - 1].time / QUARTERS)
            series->top = series->settled = i;
        else if (bytes[i] > bytes[series->top])
            series->top = i;
    uint64_t least = UINT64_MAX;
    for (size_t i = has_ended ? series->top + 1 : count; i > 0; i--)
        series->floor[i - 1] = least = MIN(least, bytes[i - 1]);
    series->start = series->settled;
    while (series->start < series->top &&
           series->floor[series->start + 1] == series->floor[series->settled])
        series->start++;
}

/* Running out of memory stops a rise, and the process may then take a while to end. */
static uint64_t pause_after(const struct series *series, const struct space *space, uint64_t end)
{
    bool has_failed = space->failure_time >= series->moments[series->top - 1].start;
    return size_less(has_failed ? MIN(space->failure_time, end) : end,
                     series->moments[series->top].time);
}

/* A warm-up has ended, and a few allocations at the end are no trend. */
static bool is_long_and_recent(const struct series *series, const struct space *space)
{
    uint64_t end = space->moments[space->moment_count - 1].time;
    uint64_t time_to_end = MIN(end / 5, MAX(SLOW_EXIT, end / 16));
    size_t steps = 0;
    for (size_t i = series->start; i < series->top; i++)
        steps += series->floor[i + 1] > series->floor[i];
    return steps >= LEAST_STEPS && duration_of(series) >= MAX(SHORTEST_RISE, end / QUARTERS) &&
           pause_after(series, space, end) <= time_to_end + duration_of(series) / steps;
}

/* Noise, and a buffer that fills and empties, come back to where they have been. */
static bool leaves_earlier_levels(const struct series *series)
{
    uint64_t ceiling = 0;
    for (size_t i = series->settled; i <= after_eighths(series, 3); i++)
        ceiling = MAX(ceiling, series->bytes[i]);
    return series->floor[after_eighths(series, 6)] > ceiling;
}

/* The bytes of the rise; or 0 if it mostly paused, or is levelling off as a full cache does. */
static double steady_gain(const struct series *series)
{
    double gains[QUARTERS];
    size_t pauses = 0;
    for (unsigned i = 0; i < QUARTERS; i++) {
        gains[i] = (double)(series->floor[after_eighths(series, 2 * i + 2)] -
                            series->floor[after_eighths(series, 2 * i)]);
        pauses += gains[i] == 0;
    }
    /* Nothing later shows how much of the highest point was temporary. */
    gains[3] = MIN(gains[3], 1.25 * MAX(gains[0], MAX(gains[1], gains[2])));
    double early = gains[0] + gains[1];
    double late = gains[2] + gains[3];
    bool keeps_pace = late >= 0.6 * early || gains[3] >= 0.6 * gains[0];
    return pauses <= 1 && keeps_pace ? early + late : 0;
}

struct rise growth_measure(const struct space *space, const uint64_t *history, bool has_ended)
{
    struct series series = {.moments = space->moments, .bytes = history};
    find_rise(&series, space->moment_count, has_ended);
    if (!is_long_and_recent(&series, space) || !leaves_earlier_levels(&series))
        return (struct rise){0};
    return (struct rise){.rate = steady_gain(&series) * SECOND / (double)duration_of(&series),
                         .bytes = history[series.top]};
}

struct rise growth_until(const struct space *space, const struct line *line, uint64_t time,
                         uint64_t bytes)
{
    struct space earlier = *space;
    uint64_t history[HISTORY_LIMIT];
    size_t count = 0;
    for (; count + 1 < space->moment_count && space->moments[count].time < time; count++)
        history[count] = line->history[count];
    history[count] = bytes;
    earlier.moments[count] = (struct moment){.start = time, .time = time};
    earlier.moment_count = count + 1;
    earlier.failure_time = time;
    return growth_measure(&earlier, history, true);
}

static struct rise rise_of(const struct profile *profile, const struct line *line)
{
    return growth_measure(profile->spaces[space_of(line->sample->memory)], line->history,
                          profile->record->ending != ENDING_NONE);
}

static void add(struct growths *growths, struct growth growth)
{
    struct memory memory = growth.line->sample->memory;
    growths->rates[space_of(memory)] += kinds[memory.kind].is_paged ? 0 : growth.rise.rate;
    growths->unlisted += growths->count == GROWTH_LIMIT;
    size_t at = growths->count;
    growths->count = MIN(growths->count + 1, GROWTH_LIMIT);
    for (; at > 0 && growths->items[at - 1].rise.rate < growth.rise.rate; at--)
        if (at < GROWTH_LIMIT)
            growths->items[at] = growths->items[at - 1];
    if (at < GROWTH_LIMIT)
        growths->items[at] = growth;
}

/* Whether some of the line's callers rise and others do not, as with a wrapper of allocations. */
static bool callers_differ(const struct profile *profile, // NOLINT(misc-no-recursion)
                           const struct line *line)
{
    if (line->callers && !line->callers->next)
        return callers_differ(profile, line->callers);
    bool is_seen[2] = {false, false};
    for (const struct line *caller = line->callers; caller; caller = caller->next)
        is_seen[rise_of(profile, caller).rate > 0] = true;
    return is_seen[false] && is_seen[true];
}

static void find_among(const struct profile *profile, // NOLINT(misc-no-recursion)
                       const struct line *list, struct growths *growths)
{
    for (const struct line *line = list; line; line = line->next) {
        /* A framework gives its cache back before it runs out of memory. */
        if (sample_is_copy(line->sample) || line->sample->type == SAMPLE_CACHE)
            continue;
        struct rise rise = rise_of(profile, line);
        if (rise.rate > 0 && !callers_differ(profile, line))
            add(growths, (struct growth){.line = line, .rise = rise});
        else
            find_among(profile, line->callers, growths);
    }
}

void growth_find(const struct lines *lines, struct growths *growths)
{
    *growths = (struct growths){0};
    find_among(lines->profile, lines->first, growths);
}
