#include "command/programs/verdict_copies.h"

#include "command/programs/say.h"
#include "report/io/text.h"

#include <inttypes.h>

static void print_totals(const struct process_totals *counted, const struct process_totals *pooled)
{
    struct copy_figures before = copies_in_all(&counted->copies);
    struct copy_figures after = copies_in_all(&pooled->copies);
    uint64_t waited = counted->activities[WAITING_IN_COPIES];
    SAY("Copies", "Without the pool, %s to copy %s took %s.",
        text_count(before.calls, "call").chars, text_size(before.bytes).chars,
        text_duration(before.nanoseconds).chars);
    if (waited > 0)
        SAY("", "Of that, %s was waiting for the GPU's earlier work, which the pool does too.",
            text_duration(waited).chars);
    SAY("", "With it, they took %s.", text_duration(after.nanoseconds).chars);
    if (after.calls != before.calls || after.bytes != before.bytes)
        SAY("", "That run copied %s in %s, so the difference is not the pool's alone.",
            text_size(after.bytes).chars, text_count(after.calls, "call").chars);
}

static void print_table(const struct copy_stats *counted, const struct copy_stats *pooled)
{
    SAY("", "  %-14s %10s %10s %10s %10s %10s", "direction", "calls", "bytes", "without", "with",
        "staged");
    for (enum copy_direction direction = 0; direction < COPY_DIRECTION_COUNT; direction++) {
        struct copy_figures before = copies_in_direction(counted, direction);
        struct copy_figures after = copies_in_direction(pooled, direction);
        if (before.calls + after.calls > 0)
            SAY("", "  %-14s %10" PRIu64 " %10s %10s %10s %10s", copy_direction_name(direction),
                before.calls, text_size(before.bytes).chars,
                text_duration(before.nanoseconds).chars, text_duration(after.nanoseconds).chars,
                text_size(pooled->of[direction][ROUTE_STAGED].bytes).chars);
    }
}

static void print_routes(const struct copy_stats *pooled)
{
    static const char *const routes[ROUTE_COUNT] = {
        [ROUTE_STAGED] = "staged",
        [ROUTE_SMALL] = "below 4 MiB each, too small to stage",
        [ROUTE_PINNED] = "not pageable, so with no need of staging",
        [ROUTE_DRIVER] = "pageable, but left to the driver"};
    for (enum copy_route route = 0; route < ROUTE_COUNT; route++) {
        struct copy_figures figures = copies_by_route(pooled, route);
        if (figures.calls > 0)
            SAY("", "%s in %s took %s: %s.", text_size(figures.bytes).chars,
                text_count(figures.calls, "call").chars, text_duration(figures.nanoseconds).chars,
                routes[route]);
    }
}

void verdict_print_copies(const struct tally *counted, const struct tally *pooled)
{
    /* The copies of a process that crashed would pass for faster. */
    if (copies_in_all(&counted->sum.copies).calls == 0 || pooled->processes < counted->processes)
        return;
    print_totals(&counted->sum, &pooled->sum);
    print_table(&counted->sum.copies, &pooled->sum.copies);
    print_routes(&pooled->sum.copies);
}
