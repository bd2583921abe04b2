#include "report/advice.h"

#include "report/symbols/framework.h"

#define REGISTERING_ADVICE                                                                    \
    "the program registers host memory (cudaHostRegister), which cannot be reused, and gets " \
    "faster only where it is large and untouched"

#define WHEN_FASTER ", which is faster unless both the CPU and the GPU touch them"

/* Pinning this much from huge pages saves some 0.1 s, with no reuse at all. */
enum { NOTABLE_PINNING = 256 << 20 };

/* Staging this much saves from 10 ms to 0.1 s, whatever the program allocates. */
enum { NOTABLE_STAGING = 256 << 20 };

static bool gains_by_pinning(const struct report *report)
{
    for (size_t i = 0; i < report->memory_count; i++) {
        const struct account *account = &report->memories[i];
        if (account->options->huge_pages && account->budget.peak_used >= NOTABLE_PINNING)
            return true;
    }
    return false;
}

static const char *unpooled_advice(const uint64_t *unpooled, uint64_t poolable)
{
    static const char *const advice[ALL_KIND_COUNT] = {
        [MEMORY_MANAGED] =
            "the program mostly uses managed memory (cudaMallocManaged) that gpupool does not pool",
        [MEMORY_STREAM_ORDERED] = "the program mostly uses stream-ordered memory (cudaMallocAsync) "
                                  "that gpupool leaves alone",
        [MEMORY_VIRTUAL] =
            "the program mostly uses virtual memory (cuMemCreate), which gpupool does not pool",
        [MEMORY_REGISTERED] = REGISTERING_ADVICE,
    };
    size_t most = MEMORY_STREAM_ORDERED;
    for (size_t kind = 0; kind < ALL_KIND_COUNT; kind++)
        most = unpooled[kind] > unpooled[most] ? kind : most;
    return unpooled[most] > poolable ? advice[most] : NULL;
}

const char *advice_for(const struct report *report)
{
    /* With these, hits are not what the user is after. */
    if (!report->at_exit || !settings.pooling || amount_is_set(settings.quarantine))
        return NULL;
    if (gains_by_pinning(report) ||
        copies_by_route(&report->copies, ROUTE_STAGED).bytes >= NOTABLE_STAGING)
        return NULL;
    struct stats all = {0};
    for (size_t i = 0; i < report->memory_count; i++) {
        const struct stats *stats = &report->memories[i].stats;
        bool is_tunable = kinds[report->memories[i].memory.kind].is_tunable;
        all.allocations += is_tunable ? stats->allocations : stats_poolable(stats);
        all.hits += stats->hits;
        all.too_large += is_tunable ? stats->too_large : 0;
        all.frees += stats->frees;
    }
    /* A carved pinned block is a hit even if nothing was ever freed. */
    bool reuses = all.hits > all.allocations / 2 && all.frees > 0;
    const char *advice = unpooled_advice(report->unpooled, all.allocations);
    if (advice || reuses || all.allocations == 0)
        return advice;
    advice = framework_advice();
    if (!advice && all.too_large > 1 && all.too_large > all.allocations / 2)
        return "most allocations are above the cache limit or the largest size to pool; raise "
               "that, or let gpupool tune choose";
    if (advice || all.hits > 0)
        return advice;
    if (report->unpooled[MEMORY_REGISTERED] > 0)
        return REGISTERING_ADVICE;
    return "no allocation could reuse freed memory, as in a program that allocates once or has "
           "its own pool";
}

/* Reuse of these kinds has its risks, and so must save 50 ms or more. */
static bool would_gain(const struct account *account)
{
    /* An array takes 60 µs to create and destroy, and a managed block 500 µs in page faults. */
    return account->stats.repeats >= (kinds[account->memory.kind].is_paged ? 100 : 800);
}

static const char *advice_for_kind(const struct account *account)
{
    const struct amount *limit = &account->options->cache_limit;
    bool is_off = !limit->is_auto && !amount_is_set(*limit);
    bool is_mostly_small = account->stats.too_small > account->stats.allocations / 2;
    if (account->memory.kind == MEMORY_ARRAY && is_off)
        return "equal arrays come and go; GPUPOOL_ARRAY_CACHE_LIMIT=auto reuses them";
    if (account->memory.kind != MEMORY_MANAGED)
        return NULL;
    if (is_off && is_mostly_small)
        return "small managed blocks come and go; GPUPOOL_MANAGED_CACHE_LIMIT=auto with "
               "GPUPOOL_MANAGED_MIN_SIZE=0 reuses them" WHEN_FASTER;
    if (is_off)
        return "managed blocks come and go; GPUPOOL_MANAGED_CACHE_LIMIT=auto reuses "
               "them" WHEN_FASTER;
    return is_mostly_small ? "small managed blocks come and go; GPUPOOL_MANAGED_MIN_SIZE=0 reuses "
                             "them" WHEN_FASTER
                           : NULL;
}

const char *advice_to_gain_more(const struct report *report)
{
    bool could_reuse = report->at_exit && settings.pooling && settings.fill == FILL_NONE;
    for (size_t i = 0; could_reuse && i < report->memory_count; i++) {
        const char *advice = advice_for_kind(&report->memories[i]);
        if (advice && would_gain(&report->memories[i]))
            return advice;
    }
    return NULL;
}
