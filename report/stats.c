#include "report/stats.h"

#include "report/io/log.h"
#include "report/io/text.h"

void stats_print_unpooled(const uint64_t counts[COUNTED_KINDS])
{
    static const char *const names[COUNTED_KINDS] = {
        "stream-ordered allocation", "managed allocation", "virtual memory allocation",
        "host memory registration"};
    for (size_t kind = 0; kind < COUNTED_KINDS; kind++)
        if (counts[kind] > 0)
            log_line(VERBOSITY_STATS, "not pooled: %s",
                     text_count(counts[kind], names[kind]).chars);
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
