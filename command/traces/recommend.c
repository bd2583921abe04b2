#include "command/traces/recommend.h"

#include "command/common/command.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static struct text variable(const struct search *search, const char *ending)
{
    struct text name;
    snprintf(name.chars, sizeof name.chars, "%s_%s", kinds[search->kind].variables, ending);
    return name;
}

/* A share of a size that was only assumed would mean something else on the user's machine. */
static void print_amount(const struct search *search, const char *name, struct amount amount)
{
    size_t bytes = amount_of(amount, search->capacity);
    if (amount.is_auto)
        printf(" %s=auto", name);
    else if (amount.percent > 0 && !search->capacity_is_assumed)
        printf(" %s=%.6g%%", name, MAX(amount.percent, 0.0001));
    else if (bytes > 0 && bytes % (1 << 20) == 0)
        printf(" %s=%zuM", name, bytes >> 20);
    else
        printf(" %s=%zu", name, bytes);
}

/*
 * Given values are printed too, so that the line holds in a shell with those variables or without.
 */
static void print_assignments(const struct search *search, const struct candidate *candidate)
{
    struct options options = settings;
    search_apply(search, candidate, &options);
    const struct memory_options *own = kind_options(search->kind, &options);
    print_amount(search, variable(search, "CACHE_LIMIT").chars, own->cache_limit);
    if (candidate->family == ARENA || getenv(variable(search, "ARENA").chars))
        print_amount(search, variable(search, "ARENA").chars, own->arena);
    if (own->split || kind_options(search->kind, &settings)->split)
        printf(" %s=%s", variable(search, "SPLIT").chars, own->split ? "on" : "off");
}

/* Prints the given settings that the figures depend on. A valid value has no quote in it. */
static void print_other_settings(void)
{
    static const char *const names[] = {
        "GPUPOOL_DEVICE_MAX_SIZE",   "GPUPOOL_DEVICE_PREALLOC",
        "GPUPOOL_PINNED_MAX_SIZE",   "GPUPOOL_PINNED_PREALLOC",
        "GPUPOOL_POOLING",           "GPUPOOL_FREE",
        "GPUPOOL_DEFER_LIMIT",       "GPUPOOL_GUARD",
        "GPUPOOL_ARRAY_CACHE_LIMIT", "GPUPOOL_STREAM_ORDERED_CACHE_LIMIT"};
    struct options unused;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value && !option_set(&unused, option_nearest(names[i], strlen(names[i])), value))
            printf("export %s='%s'\n", names[i], value);
    }
}

static int by_peak(const void *first, const void *second)
{
    const struct candidate *a = *(const struct candidate *const *)first;
    const struct candidate *b = *(const struct candidate *const *)second;
    if (a->peak != b->peak)
        return a->peak < b->peak ? -1 : 1;
    return (a->nanoseconds < b->nanoseconds) - (a->nanoseconds > b->nanoseconds);
}

static void print_table(const struct search *search)
{
    const struct candidate *rows[CANDIDATE_LIMIT];
    size_t count = 0;
    for (const struct candidate *at = search->candidates; at < search->candidates + search->count;
         at++)
        if (at == search->candidates || search_is_on_front(search, at))
            rows[count++] = at;
    qsort(rows, count, sizeof(struct candidate *), by_peak);

    printf("%s memory: %s, and a peak of %.1f MiB without the pool.\n", kinds[search->kind].title,
           text_count(search->calls, "call").chars, mebibytes(search->peak_stock));
    if (search->capacity_is_assumed)
        printf("The trace does not give its size, so percentages are of %s.\n",
               text_size(search->capacity).chars);
    printf("\n%14s %8s %10s %12s  %s\n", "driver calls", "share", "peak MiB", "driver time",
           "settings");
    for (size_t i = 0; i < count; i++) {
        printf("%14" PRIu64 " %7.2f%% %10.1f %12s ", rows[i]->driver_calls,
               100 * (double)rows[i]->driver_calls / (double)search->calls,
               mebibytes(rows[i]->peak), text_duration(rows[i]->nanoseconds).chars);
        print_assignments(search, rows[i]);
        printf("%s%s\n", rows[i] == search->candidates ? " (as now)" : "",
               rows[i]->peak > search->budget ? " (over budget)" : "");
    }
    putchar('\n');
}

static void print_gain(const struct search *search, const struct candidate *choice)
{
    const struct candidate *given = search->candidates;
    if (choice == given) {
        uint64_t most = given->nanoseconds - search_least_time(search, false);
        printf("# No change is needed: none would save %s%s.\n", most ? "more than " : "",
               most ? text_duration(most).chars : "time");
        return;
    }
    bool is_faster = choice->nanoseconds <= given->nanoseconds;
    bool is_leaner = choice->peak <= given->peak;
    printf("# That %s about %s, and holds %s %s than now.\n", is_faster ? "saves" : "costs",
           text_duration(is_faster ? given->nanoseconds - choice->nanoseconds
                                   : choice->nanoseconds - given->nanoseconds)
               .chars,
           text_size(is_leaner ? given->peak - choice->peak : choice->peak - given->peak).chars,
           is_leaner ? "less" : "more");
}

static void print_choice(const struct search *search, const struct candidate *choice,
                         const char *before, const char *command)
{
    printf("# %s: %s, a peak of %.1f MiB.\n", before,
           text_count(choice->driver_calls, "driver call").chars, mebibytes(choice->peak));
    print_gain(search, choice);
    fputs(command, stdout);
    print_assignments(search, choice);
    putchar('\n');
}

static size_t least_peak(const struct search *search)
{
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < search->count; i++)
        least = MIN(least, search->candidates[i].peak);
    return least;
}

static void print_ageing(const struct search *search)
{
    struct account account = {0};
    account_open(&account, &settings, memory_of(search->kind, 0), search->capacity);
    if (account.ages)
        puts("# A block that is unused for a second adds to that, unless "
             "GPUPOOL_IDLE_RELEASE=never.");
}

static bool is_worth_ipc(const struct search *search, const struct candidate *without_ipc,
                         const struct candidate *choice)
{
    return search_trades(search, without_ipc) &&
           2 * without_ipc->nanoseconds <= choice->nanoseconds &&
           choice->nanoseconds - without_ipc->nanoseconds > search_negligible_time(search);
}

static bool print_advice(const struct search *search)
{
    const struct candidate *choice = search_choose(search, false);
    const struct candidate *without_ipc = search_choose(search, true);
    if (!choice) {
        fflush(stdout);
        log_to_stderr(
            "%s memory: nothing fits a budget of %.1f MiB; the least that it needs is %.1f MiB",
            kinds[search->kind].title, mebibytes(search->budget), mebibytes(least_peak(search)));
        return false;
    }
    char before[64];
    snprintf(before, sizeof before, "%s memory%s", kinds[search->kind].title,
             choice == search->candidates ? ", best as it is" : "");
    print_choice(search, choice, before, "export");
    if (choice == search->candidates)
        print_ageing(search);
    if (is_worth_ipc(search, without_ipc, choice))
        print_choice(search, without_ipc, "Instead, if it uses no CUDA IPC (MPI and NCCL do)",
                     "# export");
    return true;
}

bool recommend(const struct search searches[KIND_COUNT], const char *trace)
{
    uint64_t calls = 0;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        calls += searches[kind].calls;
        if (searches[kind].calls > 0)
            print_table(&searches[kind]);
    }
    if (calls == 0) {
        log_to_stderr("%s has no allocation, managed memory apart, so there is nothing to tune",
                      trace);
        return false;
    }
    print_other_settings();
    bool advised = true;
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (searches[kind].calls > 0)
            advised &= print_advice(&searches[kind]);
    return advised;
}
