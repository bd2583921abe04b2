/* gpupool tune: replays the candidates of a search. */
#include "command/common/command.h"
#include "command/common/scratch.h"
#include "command/traces/recommend.h"

#include <sys/param.h>

/* A pass holds about so many blocks' records, or one replay's if that is more. */
enum { RECORD_LIMIT = 500000, RECORDS_IN_A_CONTEXT = 100 };

struct tuning {
    struct csv source;
    uint64_t events; /* of the first pass: a running job's trace grows */
    size_t batch;    /* how many candidates share a pass */
    struct progress progress;
    struct search searches[KIND_COUNT];
};

struct attempt {
    struct replayer replayer;
    struct candidate *candidate;
    enum memory_kind kind;
};

static void prepare(struct attempt *attempt, const struct search *search,
                    struct candidate *candidate)
{
    *attempt = (struct attempt){
        .replayer = {.settings = settings}, .candidate = candidate, .kind = search->kind};
    search_apply(search, candidate, &attempt->replayer.settings);
}

static void conclude(struct attempt *attempt)
{
    struct candidate *candidate = attempt->candidate;
    replayer_finish(&attempt->replayer);
    for (size_t i = 0; i < MEMORY_COUNT; i++) {
        candidate->driver_calls += replayer_driver_calls(&attempt->replayer, i);
        candidate->nanoseconds += attempt->replayer.accounts[i].stats.driver_nanoseconds;
        candidate->peak = MAX(candidate->peak, attempt->replayer.joint_footprints[i].peak);
    }
}

static void learn_usage(struct tuning *tuning, const struct walk *walk)
{
    tuning->events = walk->events;
    tuning->source.was_read_before = true;
    tuning->batch =
        1 + RECORD_LIMIT / (1 + walk->slot_count + RECORDS_IN_A_CONTEXT * walk->most_contexts);
    for (size_t i = 0; i < MEMORY_COUNT; i++) {
        const struct usage *usage = &walk->usage[i];
        if (usage->calls == 0 || kinds[usage->memory.kind].is_paged)
            continue;
        struct memory bound = memory_bounding(usage->memory);
        struct search *search = &tuning->searches[bound.kind];
        search->calls += usage->calls;
        search->duration = walk->reader.time - walk->reader.first_time;
        search->peak_stock = MAX(search->peak_stock, walk->joint_stock[memory_number(bound)].peak);
        search->own_peak = MAX(search->own_peak, walk->usage[memory_number(bound)].stock.peak);
        search->capacity = MAX(search->capacity, usage->capacity);
        search->capacity_is_assumed |= usage->is_assumed;
    }
}

/* A GPU's kinds share its limit and its budget, but managed memory need not fit into either. */
static bool concerns(const struct trace_row *row, enum memory_kind kind)
{
    return row->op == TRACE_RESET ||
           (kind_bounded_by(row->memory.kind) == kind && !kinds[row->memory.kind].is_paged);
}

static bool walk_through(struct tuning *tuning, struct attempt *attempts, size_t count)
{
    struct walk walk = {.reader.csv = tuning->source, .progress = tuning->progress};
    while ((!tuning->events || walk.events < tuning->events) && walk_next(&walk))
        for (size_t i = 0; i < count; i++)
            if (concerns(&walk.row, attempts[i].kind))
                replayer_event(&attempts[i].replayer, &walk);
    if (!tuning->events)
        learn_usage(tuning, &walk);
    return walk_finish(&walk);
}

static size_t count_new_candidates(const struct tuning *tuning)
{
    size_t count = 0;
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        count += tuning->searches[kind].count - tuning->searches[kind].replayed;
    return count;
}

static bool replay_batch(struct tuning *tuning, size_t count)
{
    struct attempt *attempts = must(calloc(count, sizeof *attempts));
    struct search *search = tuning->searches;
    for (size_t i = 0; i < count; i++) {
        while (search->replayed == search->count)
            search++;
        prepare(&attempts[i], search, &search->candidates[search->replayed++]);
    }
    long start = ftell(tuning->source.file);
    bool replayed = walk_through(tuning, attempts, count);
    fseek(tuning->source.file, start, SEEK_SET);
    for (size_t i = 0; i < count; i++)
        conclude(&attempts[i]);
    free(attempts);
    return replayed;
}

/* Takes as few passes as memory allows, since reading an event takes longer than replaying it. */
static bool replay_new_candidates(struct tuning *tuning, const char *purpose)
{
    bool replayed = true;
    for (size_t pass = 0, left = 0; replayed && (left = count_new_candidates(tuning)) > 0; pass++) {
        tuning->progress = (struct progress){
            .purpose = purpose, .passes_before = pass, .passes_after = (left - 1) / tuning->batch};
        replayed = replay_batch(tuning, MIN(left, tuning->batch));
    }
    return replayed;
}

static bool search_all(struct tuning *tuning, const struct amount budgets[KIND_COUNT])
{
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++)
        if (kinds[kind].is_tunable)
            search_begin(&tuning->searches[kind], kind);
    if (!replay_new_candidates(tuning, "reading"))
        return false;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        struct search *search = &tuning->searches[kind];
        search->budget = search->capacity_is_assumed ? SIZE_MAX : search->capacity;
        if (amount_is_set(budgets[kind]))
            search->budget = MIN(search->budget, amount_of(budgets[kind], search->capacity));
        if (search->calls > 0)
            search_widen(search);
    }
    if (!replay_new_candidates(tuning, "trying settings"))
        return false;
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (tuning->searches[kind].calls > 0 &&
            tuning->searches[kind].budget >= tuning->searches[kind].peak_stock)
            search_narrow(&tuning->searches[kind]);
    return replay_new_candidates(tuning, "trying settings near the budget");
}

static bool read_budget(const char *flag, const char *text, struct amount *budget)
{
    const char *problem = text ? parse_amount(text, budget) : NULL;
    if (text && !problem && !amount_is_set(*budget))
        problem = "leaves no memory at all";
    if (problem)
        log_to_stderr("%s \"%.200s\" %s", flag, text, problem);
    return !problem;
}

int verb_tune(const struct arguments *arguments)
{
    struct amount budgets[KIND_COUNT] = {0};
    if (!read_budget("--budget", arguments->budget, &budgets[MEMORY_DEVICE]) ||
        !read_budget("--pinned-budget", arguments->pinned_budget, &budgets[MEMORY_PINNED]))
        return EXIT_USAGE;
    const char *path = arguments->operands[0];
    FILE *file = walk_open(path);
    if (file && ftell(file) < 0) /* a pipe can be read only once */
        file = scratch_copy(file, path, SIZE_MAX);
    if (!file)
        return EXIT_FAILURE;
    replayer_read_settings();
    if (!settings.pooling) /* left from the recording */
        setenv("GPUPOOL_POOLING", "on", true);
    settings.pooling = true;
    struct tuning tuning = {.source = {.file = file, .name = path}, .batch = KIND_COUNT};
    bool searched = search_all(&tuning, budgets);
    progress_clear();
    return searched && recommend(tuning.searches, path) ? EXIT_SUCCESS : EXIT_FAILURE;
}
