#include "pool/account.h"

#include <sys/param.h>

/* A full arena grows by a part of its size: doubling a large one would not fit. */
enum { ARENA_STEPS = 4 };

static size_t whole_pages(size_t size)
{
    return roundup(size, SIZE_PAGE);
}

static size_t growth_of(const struct account *account)
{
    return whole_pages(account->arena / ARENA_STEPS);
}

static void set_limits(struct account *account)
{
    const struct memory_options *options = account->options;
    size_t capacity = account->capacity;
    struct budget *budget = &account->budget;
    budget->cache_limit = MIN(amount_of(options->cache_limit, capacity), capacity);
    /* With at most this much lost inside live blocks, what fits in 98% of a card still fits. */
    budget->slack_limit = capacity / 100;

    size_t wanted = account->settings->pooling ? amount_of(options->max_size, capacity) : 0;
    size_t arena = wanted ? amount_of(options->arena, capacity) : 0;
    account->arena = whole_pages(MIN(arena, capacity));
    /* Caching a block above the limit would push out every other block, and then itself. */
    size_t cacheable = MAX(budget->cache_limit, account->arena);
    account->max_pooled = MIN(wanted, cacheable);

    size_t pending = amount_of(account->settings->defer_limit, capacity);
    account->pending_limit = MIN(pending, cacheable);
    /* Trimming what the settings call for would only have it allocated again. */
    budget->reserved =
        growth_of(account) + (account->settings->free == FREE_DEFER ? account->pending_limit : 0);
}

void account_open(struct account *account, const struct options *with, int device, size_t capacity)
{
    account->settings = with;
    account->device = device;
    account->kind = device == PINNED_DEVICE ? MEMORY_PINNED : MEMORY_DEVICE;
    account->options = device == PINNED_DEVICE ? &with->pinned : &with->device;
    account->capacity = MIN(capacity, SIZE_POOLABLE_MAX);
    set_limits(account);
}

void account_init_pool(struct account *account, struct pool *pool, struct index *index)
{
    pool->index = index;
    pool->budget = &account->budget;
    /* Pinning costs by the byte. Device blocks stay whole, as IPC and RDMA partners expect. */
    pool->carving = account->kind == MEMORY_PINNED ? CARVE_ALIKE : CARVE_NEVER;
    if (account->arena || (account->kind == MEMORY_DEVICE && account->settings->device_split))
        pool->carving = CARVE_ANY;
    pool->padding = account->settings->guard;
    pool->growth = growth_of(account);
}
