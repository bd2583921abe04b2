#include "command/programs/verdict_calls.h"

#include "command/programs/say.h"
#include "report/io/text.h"

#include <inttypes.h>

static struct text removed(const struct kind_totals *counted, const struct kind_totals *pooled)
{
    uint64_t before = both_directions(counted->nanoseconds);
    uint64_t after = both_directions(pooled->nanoseconds);
    return after < before ? text_duration(before - after) : (struct text){.chars = "nothing"};
}

static void print_totals(const struct kind_totals *counted, const struct kind_totals *pooled,
                         uint64_t stock_run)
{
    uint64_t before = both_directions(counted->nanoseconds);
    char share[96] = ", summed over threads";
    if (before <= stock_run)
        snprintf(share, sizeof share, ", %s of the time", text_percent(before, stock_run).chars);
    SAY("Allocation", "Without the pool, %s to allocate and free took %s%s.",
        text_count(both_directions(counted->calls), "call").chars, text_duration(before).chars,
        share);
    SAY("", "With it, they took %s: the pool removed %s.",
        text_duration(both_directions(pooled->nanoseconds)).chars, removed(counted, pooled).chars);
    if (both_directions(pooled->calls) != both_directions(counted->calls))
        SAY("", "That run made %s, so the difference is not the pool's alone.",
            text_count(both_directions(pooled->calls), "call").chars);
}

static void print_table(const struct kind_totals *counted, const struct kind_totals *pooled)
{
    SAY("", "  %-14s %10s %10s %10s %10s", "memory", "calls", "without", "with", "removed");
    for (size_t kind = 0; kind < ALL_KIND_COUNT; kind++) {
        uint64_t calls = both_directions(counted[kind].calls);
        if (calls + both_directions(pooled[kind].calls) > 0)
            SAY("", "  %-14s %10" PRIu64 " %10s %10s %10s", kinds[kind].name, calls,
                text_duration(both_directions(counted[kind].nanoseconds)).chars,
                text_duration(both_directions(pooled[kind].nanoseconds)).chars,
                removed(&counted[kind], &pooled[kind]).chars);
    }
}

static void explain_count(uint64_t count, const char *what)
{
    if (count > 0)
        SAY("", "  %" PRIu64 " %s", count, what);
}

static void explain_allocations(const struct kind_totals *left)
{
    uint64_t misses = size_less(left->calls[ALLOCATING], left->hits);
    explain_count(left->hits, "came from the cache.");
    explain_count(size_less(misses, left->too_small + left->too_large),
                  "went to the driver, as nothing cached could serve.");
    explain_count(left->too_small, "went to the driver, being below the least size to pool.");
    explain_count(left->too_large,
                  "went to the driver, being above what the settings let it pool.");
}

static void explain(enum memory_kind kind, const struct kind_totals *left)
{
    if (kind == MEMORY_REGISTERED) {
        SAY("", "  A registration cannot be reused, and is faster only if large and untouched.");
        SAY("", "  The program could register a buffer once, or take it from cudaMallocHost.");
    } else if (kind == MEMORY_VIRTUAL) {
        SAY("", "  gpupool does not pool virtual memory (cuMemCreate, cuMemMap).");
    } else if (kinds[kind].is_kept_by_driver) {
        SAY("", "  The driver serves every call; for %" PRIu64 " it had memory that gpupool kept.",
            left->hits);
        SAY("", "  Keeping it also shortens synchronisations, which only Time shows.");
    } else {
        explain_allocations(left);
        if (left->calls[FREEING] > 0 && settings.free != FREE_DEFER)
            SAY("", "  A free still waits for the GPU's work, unless GPUPOOL_FREE=defer.");
    }
}

static void print_what_is_left(const struct kind_totals *pooled)
{
    const char *heading = "Left";
    for (enum memory_kind kind = 0; kind < ALL_KIND_COUNT; kind++) {
        const struct kind_totals *left = &pooled[kind];
        if (both_directions(left->calls) == 0)
            continue;
        SAY(heading, "%s: %s in %s, and %s in %s.", kinds[kind].title,
            text_duration(left->nanoseconds[ALLOCATING]).chars,
            text_count(left->calls[ALLOCATING], "allocating call").chars,
            text_duration(left->nanoseconds[FREEING]).chars,
            text_count(left->calls[FREEING], "free").chars);
        explain(kind, left);
        heading = "";
    }
}

void verdict_print_calls(const struct tally *counted, const struct tally *pooled,
                         uint64_t stock_run)
{
    /* The calls of a process that crashed would pass for removed. */
    if (pooled->processes < counted->processes) {
        SAY("Allocation", "Not compared: %zu process%s reported without the pool, but %zu with it.",
            counted->processes, counted->processes == 1 ? "" : "es", pooled->processes);
        return;
    }
    print_totals(&counted->all_kinds, &pooled->all_kinds, stock_run);
    print_table(counted->sum.kinds, pooled->sum.kinds);
    print_what_is_left(pooled->sum.kinds);
}
