#include "pool/account.h"

#include <sys/param.h>

/* A full arena grows by a part of its size: doubling a large one would not fit. */
enum { ARENA_STEPS = 4 };

static size_t whole_pages(size_t size)
{
    return roundup(size, SIZE_PAGE);
}

static void set_limits(struct account *account)
{
    const struct memory_options *options = account->options;
    size_t capacity = account->capacity;
    struct budget *budget = &account->budget;
    struct amount standard = {.percent = kinds[account->memory.kind].cache_percent};
    struct amount limit = options->cache_limit.is_auto ? standard : options->cache_limit;
    budget->cache_limit = MIN(amount_of(limit, capacity), capacity);
    /* With at most this much lost inside live blocks, what fits in 98% of a card still fits. */
    budget->slack_limit = capacity / 100;

    size_t wanted = account->settings->pooling ? amount_of(options->max_size, capacity) : 0;
    size_t arena = wanted ? amount_of(options->arena, capacity) : 0;
    account->arena = whole_pages(MIN(arena, capacity));
    account->growth = whole_pages(account->arena / ARENA_STEPS);
    /* Caching a block above the limit would push out every other block, and then itself. */
    size_t cacheable = MAX(budget->cache_limit, account->arena);
    account->max_pooled = MIN(wanted, cacheable);

    size_t pending = amount_of(account->settings->defer_limit, capacity);
    account->pending_limit = MIN(pending, cacheable);
    /* Trimming what the settings call for would only have it allocated again. */
    budget->reserved =
        account->growth + (account->settings->free == FREE_DEFER ? account->pending_limit : 0);
}

/* Where the user has said how much to keep, that holds on any card and for any time. */
static void set_rules(struct account *account)
{
    account->is_stocked = account->arena || account->options->prealloc.length > 0;
    account->is_auto = account->options->cache_limit.is_auto && !account->is_stocked;
    account->ages = account->is_auto && account->settings->idle_release.is_auto;
    account->budget.minds_room = account->is_auto && kinds[account->memory.kind].is_on_gpu;
    account->budget.room = account->capacity;
}

void account_open(struct account *account, const struct options *with, struct memory memory,
                  size_t capacity)
{
    account->settings = with;
    account->memory = memory;
    account->options = kind_options(memory.kind, with);
    account->capacity = MIN(capacity, SIZE_POOLABLE_MAX);
    set_limits(account);
    set_rules(account);
}

void account_join(struct account *device, struct account *host)
{
    if (!device->is_auto || !host->is_auto)
        return;
    device->budget.partner = &host->budget;
    host->budget.partner = &device->budget;
    host->budget.minds_room = true;
    device->budget.joint_limit = host->budget.joint_limit = device->budget.cache_limit;
}
