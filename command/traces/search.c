#include "command/traces/search.h"

#include "base/clock.h"

#include <sys/param.h>

#define NEGLIGIBLE_BYTES ((size_t)16 << 20)

enum { HALVINGS = 6, PARTS_BETWEEN = 4 };

static void add(struct search *search, enum family family, size_t size)
{
    size = roundup(MIN(size, search->capacity), SIZE_PAGE);
    for (size_t i = 0; i < search->count; i++)
        if (search->candidates[i].family == family && search->candidates[i].size == size)
            return;
    if (search->count < CANDIDATE_LIMIT)
        search->candidates[search->count++] = (struct candidate){.family = family, .size = size};
}

void search_begin(struct search *search, enum memory_kind kind)
{
    search->kind = kind;
    search->candidates[search->count++] = (struct candidate){.family = GIVEN};
}

void search_widen(struct search *search)
{
    /* No cache grows beyond this, whatever its limit. */
    size_t most = 2 * search->peak_stock + BUDGET_FLOOR;
    for (int i = 0; i <= HALVINGS; i++) {
        add(search, WHOLE, most >> i);
        if (kinds[search->kind].carving == CARVE_NEVER)
            add(search, SPLIT, most >> i);
    }
    add(search, WHOLE, 0);
    add(search, ARENA, search->own_peak);
    for (size_t part = 8; part >= 1; part /= 2)
        add(search, ARENA, search->own_peak + search->own_peak / part);
}

static bool fits(const struct search *search, const struct candidate *candidate)
{
    return candidate->peak <= search->budget;
}

/* Adds sizes between the largest that fits the budget and the next, which does not. */
static void narrow_family(struct search *search, enum family family)
{
    size_t low = 0;
    size_t high = SIZE_MAX;
    const struct candidate *end = search->candidates + search->replayed;
    for (const struct candidate *at = search->candidates; at < end; at++)
        if (at->family == family && fits(search, at))
            low = MAX(low, at->size);
    for (const struct candidate *at = search->candidates; at < end; at++)
        if (at->family == family && at->size > low)
            high = MIN(high, at->size);
    for (size_t part = 1; high != SIZE_MAX && part < PARTS_BETWEEN; part++)
        add(search, family, low + (high - low) * part / PARTS_BETWEEN);
}

void search_narrow(struct search *search)
{
    for (enum family family = WHOLE; family < FAMILY_COUNT; family++)
        narrow_family(search, family);
}

void search_apply(const struct search *search, const struct candidate *candidate,
                  struct options *options)
{
    if (candidate->family == GIVEN)
        return;
    struct memory_options *own = kind_options(search->kind, options);
    own->arena = (struct amount){0};
    *(candidate->family == ARENA ? &own->arena : &own->cache_limit) =
        (struct amount){.bytes = candidate->size};
    if (kinds[search->kind].carving == CARVE_NEVER && candidate->family != ARENA)
        own->split = candidate->family == SPLIT;
}

bool search_trades(const struct search *search, const struct candidate *candidate)
{
    const struct memory_options *given = kind_options(search->kind, &settings);
    return kinds[search->kind].has_ipc && candidate->family > WHOLE && !given->split &&
           !amount_is_set(given->arena);
}

bool search_is_on_front(const struct search *search, const struct candidate *candidate)
{
    for (size_t i = 0; i < search->count; i++) {
        const struct candidate *other = &search->candidates[i];
        bool is_as_good = other->nanoseconds <= candidate->nanoseconds &&
                          other->peak <= candidate->peak &&
                          search_trades(search, other) <= search_trades(search, candidate);
        bool is_equal =
            other->nanoseconds == candidate->nanoseconds && other->peak == candidate->peak;
        if (is_as_good && (!is_equal || other < candidate))
            return false;
    }
    return true;
}

static bool is_allowed(const struct search *search, const struct candidate *candidate,
                       bool may_trade)
{
    return fits(search, candidate) && (may_trade || !search_trades(search, candidate));
}

uint64_t search_least_time(const struct search *search, bool may_trade)
{
    uint64_t least = UINT64_MAX / 2;
    for (const struct candidate *at = search->candidates; at < search->candidates + search->count;
         at++)
        if (is_allowed(search, at, may_trade))
            least = MIN(least, at->nanoseconds);
    return least;
}

/* A trace without times is taken for a run of a second. */
uint64_t search_negligible_time(const struct search *search)
{
    return MAX(search->duration, (uint64_t)SECOND) / 100;
}

/* The candidate with the lowest peak among those that are allowed and take no longer. */
static const struct candidate *leanest(const struct search *search, bool may_trade, uint64_t time)
{
    const struct candidate *best = NULL;
    for (const struct candidate *at = search->candidates; at < search->candidates + search->count;
         at++)
        if (is_allowed(search, at, may_trade) && at->nanoseconds <= time &&
            (!best || at->peak < best->peak ||
             (at->peak == best->peak && at->nanoseconds < best->nanoseconds)))
            best = at;
    return best;
}

/* A trace is only a sample of the program, so small gains do not count. */
const struct candidate *search_choose(const struct search *search, bool may_trade)
{
    const struct candidate *given = search->candidates;
    uint64_t least = search_least_time(search, may_trade);
    if (!fits(search, given))
        return leanest(search, may_trade, least + least / 20);
    uint64_t good_enough = least + MAX(least / 20, search_negligible_time(search));
    if (given->nanoseconds > good_enough)
        return leanest(search, may_trade, good_enough);
    const struct candidate *lean =
        leanest(search, may_trade, given->nanoseconds + given->nanoseconds / 20);
    bool saves_memory = lean->peak + MAX(given->peak / 10, NEGLIGIBLE_BYTES) < given->peak;
    return saves_memory ? lean : given;
}
