#include "base/crowding.h"

#include "base/timeouts.h"

#include <sys/resource.h>

struct core_use crowding_sample(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (struct core_use){.time = clock_nanoseconds(),
                             .time_on_core = clock_read(CLOCK_THREAD_CPUTIME_ID),
                             .preemptions = usage.ru_nivcsw,
                             .sleeps = usage.ru_nvcsw};
}

/* A thread that has slept, as for a page from the disk, has left its core of its own accord. */
bool crowding_is_seen(struct core_use *earlier)
{
    if (clock_nanoseconds() - earlier->time < CROWDING_PERIOD)
        return false;
    struct core_use before = *earlier;
    struct core_use now = *earlier = crowding_sample();
    return now.preemptions != before.preemptions && now.sleeps == before.sleeps &&
           now.time - before.time >= now.time_on_core - before.time_on_core + CROWDING_WAIT;
}
