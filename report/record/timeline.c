#include "report/record/timeline.h"

#include <sys/param.h>

static struct levels higher(struct levels first, struct levels second)
{
    for (size_t i = 0; i < SERIES_LIMIT; i++)
        first.of[i] = MAX(first.of[i], second.of[i]);
    return first;
}

static void double_the_step(struct timeline *timeline)
{
    struct levels *peaks = timeline->peaks;
    for (size_t i = 0; i <= timeline->last; i++)
        peaks[i / 2] = i % 2 ? higher(peaks[i / 2], peaks[i]) : peaks[i];
    timeline->last /= 2;
    timeline->shift++;
}

void timeline_add(struct timeline *timeline, uint64_t time, struct levels levels)
{
    while (time >> timeline->shift >= TIMELINE_STEPS)
        double_the_step(timeline);
    while (timeline->last < time >> timeline->shift)
        timeline->peaks[++timeline->last] = timeline->now;
    timeline->peaks[timeline->last] = higher(timeline->peaks[timeline->last], levels);
    timeline->now = levels;
}
