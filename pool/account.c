#include "pool/account.h"

#include <sys/param.h>

/* A full arena grows by a part of its size: doubling a large one would not fit. */
enum { ARENA_STEPS = 4 };

static size_t whole_pages(size_t size)
{
    return roundup(size, SIZE_PAGE);
}

static size_t cache_limit_of(const struct account *account, enum memory_kind kind)
{
    struct amount limit = kind_options(kind, account->settings)->cache_limit;
    struct amount standard = {.percent = kinds[kind].cache_percent};
    return MIN(amount_of(limit.is_auto ? standard : limit, account->capacity), account->capacity);
}

/* A fill promises new contents, which only the driver can give to the kinds that take no fill. */
static size_t largest_wanted(const struct account *account)
{
    const struct options *with = account->settings;
    enum memory_kind kind = account->memory.kind;
    bool is_reused = with->pooling && (kinds[kind].takes_checks || with->fill == FILL_NONE);
    struct amount largest = kind_options(kind_bounded_by(kind), with)->max_size;
    return is_reused ? amount_of(largest, account->capacity) : 0;
}

static void set_limits(struct account *account)
{
    const struct memory_options *options = account->options;
    enum memory_kind kind = account->memory.kind;
    size_t capacity = account->capacity;
    struct budget *budget = &account->budget;
    budget->cache_limit =
        MIN(cache_limit_of(account, kind), cache_limit_of(account, kind_bounded_by(kind)));
    /* With at most this much lost inside live blocks, what fits in 98% of a card still fits. */
    budget->slack_limit = kinds[kind].is_on_gpu ? capacity / 100 : BUDGET_FLOOR / 2;
    budget->card = kinds[kind].is_on_gpu ? capacity : 0;

    size_t wanted = largest_wanted(account);
    size_t arena = wanted ? amount_of(options->arena, capacity) : 0;
    account->arena = whole_pages(MIN(arena, capacity));
    account->growth = whole_pages(account->arena / ARENA_STEPS);
    /* Caching a block above the limit would push out every other block, and then itself. */
    size_t cacheable = MAX(budget->cache_limit, account->arena);
    account->max_pooled = MIN(wanted, cacheable);
    account->min_pooled = amount_of(options->min_size, capacity);

    size_t pending = amount_of(account->settings->defer_limit, capacity);
    account->pending_limit = MIN(pending, cacheable);
    /* Trimming what the settings call for would only have it allocated again. */
    budget->reserved =
        account->growth + (account->settings->free == FREE_DEFER ? account->pending_limit : 0);
}

/* Where the user has said how much to keep, that holds on any card and for any time. */
static void set_rules(struct account *account)
{
    const struct kind *kind = &kinds[account->memory.kind];
    account->is_preallocated = account->arena || account->options->prealloc.length > 0;
    account->is_auto = account->options->cache_limit.is_auto && !account->is_preallocated;
    account->ages = account->is_auto && account->settings->idle_release.is_auto;
    account->budget.must_earn = account->is_auto;
    account->budget.tracks_available =
        account->is_auto && (kind->opens_with_context || account->max_pooled > 0);
    account->budget.available_bytes = account->capacity;
}

void account_open(struct account *account, const struct options *with, struct memory memory,
                  size_t capacity)
{
    account->settings = with;
    /* The library's accounts have their memories from the start, and are read without its lock. */
    if (memory_number(account->memory) != memory_number(memory))
        account->memory = memory;
    account->options = kind_options(memory.kind, with);
    account->capacity = MIN(capacity, SIZE_POOLABLE_MAX);
    set_limits(account);
    set_rules(account);
}

void account_join(struct account *device, struct account *other)
{
    /* The host's cache has a limit of its own, which holds if the user has set either. */
    bool is_host = !kinds[other->memory.kind].is_on_gpu;
    if (other->budget.partner ||
        (is_host ? !device->is_auto || !other->is_auto : !other->max_pooled))
        return;
    other->budget.partner = device->budget.partner ?: &device->budget;
    device->budget.partner = &other->budget;
    device->budget.joint_limit = other->budget.joint_limit = device->budget.cache_limit;
}
