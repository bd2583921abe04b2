/* The statistics of the program's copies. Nothing here takes a lock. */
#pragma once

#include "report/record/copy_direction.h"

#include <stddef.h>
#include <stdint.h>

/* No smaller copy is staged, as the driver may return from one without waiting for its stream. */
enum { LARGE_COPY_SIZE = 4 << 20 };

/* Who made a copy, and why. */
enum copy_route {
    ROUTE_STAGED,
    ROUTE_SMALL,  /* the driver, as it is below LARGE_COPY_SIZE */
    ROUTE_PINNED, /* the driver, as the host's side is not pageable; only compare asks */
    ROUTE_DRIVER, /* for any other reason */
    ROUTE_COUNT
};

struct copy_figures {
    uint64_t calls, bytes, nanoseconds;
};

struct copy_stats {
    struct copy_figures of[COPY_DIRECTION_COUNT][ROUTE_COUNT];
};

void copy_stats_count(enum copy_direction direction, enum copy_route route, size_t bytes,
                      uint64_t nanoseconds);
struct copy_stats copy_stats_so_far(void);
void copy_stats_print(const struct copy_stats *stats);

static inline void copy_figures_add(struct copy_figures *sum, struct copy_figures figures)
{
    sum->calls += figures.calls;
    sum->bytes += figures.bytes;
    sum->nanoseconds += figures.nanoseconds;
}

static inline struct copy_figures copies_in_direction(const struct copy_stats *stats,
                                                      enum copy_direction direction)
{
    struct copy_figures sum = {0};
    for (enum copy_route route = 0; route < ROUTE_COUNT; route++)
        copy_figures_add(&sum, stats->of[direction][route]);
    return sum;
}

static inline struct copy_figures copies_by_route(const struct copy_stats *stats,
                                                  enum copy_route route)
{
    struct copy_figures sum = {0};
    for (enum copy_direction direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        copy_figures_add(&sum, stats->of[direction][route]);
    return sum;
}

static inline struct copy_figures copies_in_all(const struct copy_stats *stats)
{
    struct copy_figures sum = {0};
    for (enum copy_route route = 0; route < ROUTE_COUNT; route++)
        copy_figures_add(&sum, copies_by_route(stats, route));
    return sum;
}
