#include "report/advice.h"

#include "report/framework.h"

#define REGISTERING_ADVICE                                                                    \
    "the program registers host memory (cudaHostRegister), which cannot be reused, and gets " \
    "faster only where it is large and untouched"

/* Pinning this much from huge pages saves some 0.1 s, with no reuse at all. */
enum { NOTABLE_PINNING = 256 << 20 };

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
    static const char *const advice[COUNTED_KINDS] = {
        "the program mostly uses stream-ordered memory (cudaMallocAsync) that gpupool leaves alone",
        "the program mostly uses managed memory (cudaMallocManaged) that gpupool does not pool",
        "the program mostly uses virtual memory (cuMemCreate), which gpupool does not pool",
        REGISTERING_ADVICE,
    };
    size_t most = 0;
    for (size_t kind = 1; kind < COUNTED_KINDS; kind++)
        most = unpooled[kind] > unpooled[most] ? kind : most;
    return unpooled[most] > poolable ? advice[most] : NULL;
}

const char *advice_for(const struct report *report)
{
    /* With these, hits are not what the user is after. */
    if (!report->at_exit || !settings.pooling || amount_is_set(settings.quarantine))
        return NULL;
    if (gains_by_pinning(report))
        return NULL;
    struct stats all = {0};
    for (size_t i = 0; i < report->memory_count; i++) {
        const struct stats *stats = &report->memories[i].stats;
        bool is_basic = kinds[report->memories[i].memory.kind].is_basic;
        all.allocations += is_basic ? stats->allocations : stats_poolable(stats);
        all.hits += stats->hits;
        all.too_large += is_basic ? stats->too_large : 0;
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
    if (report->unpooled[COUNTED_REGISTERED] > 0)
        return REGISTERING_ADVICE;
    return "no allocation could reuse freed memory, as in a program that allocates once or has "
           "its own pool";
}

/* A fresh managed block costs 0.1 ms or more, so fewer than these are not worth a setting. */
enum { NOTABLE_COUNT = 100 };

const char *advice_to_gain_more(const struct report *report)
{
    for (size_t i = 0; report->at_exit && i < report->memory_count; i++) {
        if (report->memories[i].stats.small_refills >= NOTABLE_COUNT)
            return "small managed blocks come and go; GPUPOOL_MANAGED_MIN_SIZE=0 reuses them, "
                   "which is faster unless both the CPU and the GPU touch them";
    }
    return NULL;
}
