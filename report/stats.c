#include "report/stats.h"

#include "report/io/log.h"
#include "report/io/text.h"

static void count_allocation(struct account *account, size_t size, bool is_hit)
{
    struct stats *stats = &account->stats;
    stats->allocations++;
    if (is_hit)
        stats->hits++;
    else if (size < account->min_pooled)
        stats->too_small++;
    else if (size > account->max_pooled)
        stats->too_large++;
}

void stats_note(const struct event *event)
{
    struct stats *stats = &event->account->stats;
    if (event_is_allocation(event)) {
        count_allocation(event->account, event->block.size, event->type == ALLOCATED_FROM_CACHE);
    } else if (event_is_free(event)) {
        stats->frees++;
        stats->late_frees += event->type == FREED_LATE;
    } else {
        stats->lost_blocks++;
        stats->lost_bytes += event->block.size;
    }
}

static void print_unpooled(uint64_t count, const char *noun)
{
    if (count > 0)
        log_line(VERBOSITY_STATS, "not pooled: %s", text_count(count, noun).chars);
}

void stats_print_unpooled(const uint64_t counts[ALL_KIND_COUNT])
{
    print_unpooled(counts[MEMORY_STREAM_ORDERED], "stream-ordered allocation");
    print_unpooled(counts[MEMORY_MANAGED], "managed allocation");
    print_unpooled(counts[MEMORY_VIRTUAL], "virtual memory allocation");
    print_unpooled(counts[MEMORY_REGISTERED], "host memory registration");
}

void stats_print_streams(const struct stream_stats *stats)
{
    if (stats->creations > 0)
        log_line(VERBOSITY_STATS, "streams: %s, %s (%s)",
                 text_count(stats->creations, "creation").chars,
                 text_count(stats->hits, "hit").chars,
                 text_percent(stats->hits, stats->creations).chars);
}

void stats_print(const struct account *account, bool at_exit)
{
    const struct stats *stats = &account->stats;
    const struct budget *budget = &account->budget;
    struct text text = text_memory(account->memory);
    const char *name = text.chars;
    log_line(VERBOSITY_STATS, "%s: %s, %s (%s), %s", name,
             text_count(stats->allocations, "allocation").chars,
             text_count(stats->hits, "hit").chars,
             text_percent(stats->hits, stats->allocations).chars,
             text_count(stats->frees, "free").chars);
    log_line(VERBOSITY_STATS, "%s: the driver took %s for %s and %s", name,
             text_duration(stats->driver_nanoseconds).chars,
             text_count(stats->driver_allocations, "allocation").chars,
             text_count(stats->driver_frees, "free").chars);
    log_line(VERBOSITY_STATS, "%s: peak %s in use, %s held", name,
             text_size(budget->peak_requested).chars, text_size(budget->peak_held).chars);
    if (stats->late_frees > 0)
        log_line(VERBOSITY_STATS, "%s: %s came after CUDA had shut down, and failed", name,
                 text_count(stats->late_frees, "free").chars);

    size_t blocks = stats->lost_blocks + budget->live_blocks;
    if (!at_exit)
        log_line(VERBOSITY_STATS, "%s: now %s in use, %s held", name,
                 text_size(budget->requested).chars, text_size(budget->held).chars);
    else if (blocks > 0)
        log_line(VERBOSITY_STATS, "%s: never freed: %s", name,
                 text_blocks(stats->lost_bytes + budget->requested, blocks).chars);
    else
        log_line(VERBOSITY_STATS, "%s: everything was freed", name);
}
