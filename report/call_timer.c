#include "report/call_timer.h"

#include "base/child_reset.h"
#include "config/launched.h"
#include "config/path_pattern.h"
#include "report/io/output.h"
#include "report/record/outcome.h"

#include <stdlib.h>

bool call_timer_is_on;
_Thread_local enum memory_kind call_timer_kind;

static char pattern[PATH_MAX];
static struct {
    _Atomic uint64_t calls, nanoseconds;
} counters[ALL_KIND_COUNT][MAPPING + 1];
RESET_IN_CHILD(counters);

static _Atomic uint64_t activities[ACTIVITY_COUNT];
RESET_IN_CHILD(activities);

void call_timer_configure(void)
{
    snprintf(pattern, sizeof pattern, "%s", secure_getenv(CALL_TIMES_VARIABLE) ?: "");
    call_timer_is_on = *pattern;
}

uint64_t call_timer_begin(enum memory_kind kind)
{
    call_timer_kind = kind;
    return clock_nanoseconds();
}

void call_timer_end(enum memory_kind kind, enum direction direction, uint64_t began)
{
    kind = direction == FREEING ? call_timer_kind : kind;
    counters[kind][direction].calls++;
    if (began)
        counters[kind][direction].nanoseconds += clock_nanoseconds() - began;
}

void call_timer_add(enum activity activity, uint64_t nanoseconds)
{
    activities[activity] += nanoseconds;
}

uint64_t call_timer_allocations(enum memory_kind kind)
{
    return kinds[kind].counts_calls ? counters[kind][ALLOCATING].calls : 0;
}

static void add_account(struct kind_totals *kind, const struct account *account)
{
    const struct stats *stats = &account->stats;
    kind->hits += stats->hits;
    kind->too_small += stats->too_small;
    kind->too_large += stats->too_large;
    kind->peak_stock += account->budget.peak_used;
    kind->peak_held += account->budget.peak_held;
}

void call_timer_write(const struct report *report)
{
    struct process_totals totals = {.copies = report->copies, .misuses = report->incidents.misuses};
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        totals.activities[activity] = activities[activity];
    for (size_t kind = 0; kind < ALL_KIND_COUNT; kind++) {
        for (size_t direction = 0; direction <= MAPPING; direction++) {
            size_t column = direction == MAPPING ? ALLOCATING : direction;
            totals.kinds[kind].calls[column] += counters[kind][direction].calls;
            totals.kinds[kind].nanoseconds[column] += counters[kind][direction].nanoseconds;
        }
    }
    for (size_t i = 0; i < report->memory_count; i++)
        add_account(&totals.kinds[report->memories[i].memory.kind], &report->memories[i]);
    snprintf(totals.advice, sizeof totals.advice, "%s", report->advice ?: "");
    snprintf(totals.suggestion, sizeof totals.suggestion, "%s", report->suggestion ?: "");
    char *path = path_pattern_resolve(pattern);
    bool is_written = path && output_replace(path, (const char *)&totals, sizeof totals) == 0;
    free(path);
    if (!is_written)
        outcome_note_gap(GAP_NO_TOTALS);
}
