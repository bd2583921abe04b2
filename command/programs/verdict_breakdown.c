#include "command/programs/verdict_breakdown.h"

#include "command/programs/say.h"
#include "report/io/text.h"

struct part {
    const char *name, *meaning;
    uint64_t nanoseconds;
};

static void print_part(const struct part *part, uint64_t run)
{
    SAY("", "  %-14s %10s %7s  %s", part->name, text_duration(part->nanoseconds).chars,
        text_percent(part->nanoseconds, run).chars, part->meaning);
}

/* Threads and processes overlap, so what the parts leave over is only a lower bound. */
static void print_rest(uint64_t explained, uint64_t run)
{
    if (explained <= run)
        print_part(&(struct part){.name = "the rest",
                                  .meaning = "the program's own code, launches and other calls",
                                  .nanoseconds = run - explained},
                   run);
    else
        SAY("", "These are sums over threads and processes, and so exceed the run's time.");
}

void verdict_print_breakdown(const struct tally *counted, uint64_t run)
{
    const uint64_t *spent = counted->sum.activities;
    uint64_t copying = copies_in_all(&counted->sum.copies).nanoseconds;
    const struct part parts[] = {
        {.name = "start-up",
         .meaning = "starting the driver, creating contexts, loading modules",
         .nanoseconds = spent[STARTING]},
        {.name = "copies",
         .meaning = "between the host and a GPU",
         .nanoseconds = size_less(copying, spent[WAITING_IN_COPIES])},
        {.name = "allocation",
         .meaning = "allocating and freeing",
         .nanoseconds = both_directions(counted->all_kinds.nanoseconds)},
        {.name = "waiting",
         .meaning = "for the GPU, in synchronisations and ahead of copies",
         .nanoseconds = spent[SYNCHRONISING] + spent[WAITING_IN_COPIES]},
    };
    SAY("Breakdown",
        "The run to warm up, with nothing pooled or staged, took %s:", text_duration(run).chars);
    uint64_t explained = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        print_part(&parts[i], run);
        explained += parts[i].nanoseconds;
    }
    print_rest(explained, run);
    if (spent[FREEING_WHILE_BUSY] > 0)
        SAY("",
            "Of the allocation, %s was in frees that found the GPU busy, and waited for it too.",
            text_duration(spent[FREEING_WHILE_BUSY]).chars);
}
