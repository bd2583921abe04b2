#include "report/copy_stats.h"

#include "base/child_reset.h"
#include "report/io/log.h"
#include "report/io/text.h"

#include <stdio.h>

static struct counter {
    _Atomic uint64_t calls, bytes, nanoseconds;
} counters[COPY_DIRECTION_COUNT][ROUTE_COUNT];
RESET_IN_CHILD(counters);

void copy_stats_count(enum copy_direction direction, enum copy_route route, size_t bytes,
                      uint64_t nanoseconds)
{
    struct counter *counter = &counters[direction][route];
    counter->calls++;
    counter->bytes += bytes;
    /* A coarse clock gives 0 for nearly every small copy, and an atomic addition takes 5 ns. */
    if (nanoseconds)
        counter->nanoseconds += nanoseconds;
}

struct copy_stats copy_stats_so_far(void)
{
    struct copy_stats stats;
    for (enum copy_direction direction = 0; direction < COPY_DIRECTION_COUNT; direction++) {
        for (enum copy_route route = 0; route < ROUTE_COUNT; route++) {
            const struct counter *counter = &counters[direction][route];
            stats.of[direction][route] = (struct copy_figures){.calls = counter->calls,
                                                               .bytes = counter->bytes,
                                                               .nanoseconds = counter->nanoseconds};
        }
    }
    return stats;
}

static void print_direction(const char *title, struct copy_figures all, struct copy_figures staged)
{
    char staging[3 * sizeof(struct text)] = "";
    if (staged.calls > 0)
        snprintf(staging, sizeof staging, "; staged %s in %s", text_size(staged.bytes).chars,
                 text_count(staged.calls, "call").chars);
    if (all.calls > 0)
        log_line(VERBOSITY_STATS, "%s: %s in %s, which took %s%s", title,
                 text_size(all.bytes).chars, text_count(all.calls, "call").chars,
                 text_duration(all.nanoseconds).chars, staging);
}

void copy_stats_print(const struct copy_stats *stats)
{
    static const char *const titles[COPY_DIRECTION_COUNT] = {
        [COPY_UPLOAD] = "uploads",
        [COPY_DOWNLOAD] = "downloads",
        [COPY_UNDIRECTED] = "small copies in any direction (cudaMemcpyDefault)"};
    for (enum copy_direction direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        print_direction(titles[direction], copies_in_direction(stats, direction),
                        stats->of[direction][ROUTE_STAGED]);
}
