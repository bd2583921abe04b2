#include "report/stats.h"

#include "report/log.h"
#include "report/text.h"

void stats_print(const char *name, const struct stats *stats, const struct budget *budget)
{
    if (stats->allocations == 0)
        return;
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

    size_t blocks = stats->lost_blocks + budget->live_blocks;
    if (blocks > 0)
        log_line(VERBOSITY_STATS, "%s: never freed: %s in %s", name,
                 text_size(stats->lost_bytes + budget->requested).chars,
                 text_count(blocks, "block").chars);
    else
        log_line(VERBOSITY_STATS, "%s: everything was freed", name);
}
