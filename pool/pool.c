#include "pool/pool.h"

#include "pool/pages.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* Growing by a share of what is held takes a logarithmic number of steps, and wastes that share. */
enum { GROWTH_SHARE = 16 };

static void raise_peak(size_t *peak, size_t value)
{
    if (value > *peak)
        *peak = value;
}

size_t pool_block_size(const struct pool *pool, size_t requested)
{
    return size_round(requested + pool->padding);
}

size_t pool_slack_of(const struct block *block)
{
    return size_less(block->size, pool_block_size(block->segment->pool, block->requested));
}

static void charge(struct budget *budget, const struct block *block, size_t slack)
{
    budget->used += block->size;
    budget->slack += slack;
    pages_add_live_block(block->segment->pages, budget);
    budget->requested += block->requested;
    budget->live_blocks++;
    raise_peak(&budget->peak_used, budget->used - budget->slack);
    raise_peak(&budget->peak_requested, budget->requested);
}

static void refund(struct budget *budget, const struct block *block)
{
    if (block->state == BLOCK_WITHHELD || block->state == BLOCK_PENDING) {
        budget->withheld -= block->size;
        budget->pending -= block->state == BLOCK_PENDING ? block->size : 0;
        return;
    }
    budget->used -= block->size;
    budget->slack -= pool_slack_of(block);
    pages_remove_live_block(block->segment->pages, budget);
    budget->requested -= block->requested;
    budget->live_blocks--;
}

/* Counts a cached or retired block. Only a cached one is in a bin, where a request can find it. */
static void cache_as(struct block *block, enum block_state state)
{
    struct pool *pool = block->segment->pool;
    block->state = state;
    if (state == BLOCK_CACHED)
        bins_insert(&pool->bins, block);
    if (block->segment->kept)
        pool->budget->kept_cached += block->size;
}

static void cache(struct block *block)
{
    cache_as(block, BLOCK_CACHED);
}

static void uncache(struct block *block)
{
    struct pool *pool = block->segment->pool;
    if (block->state == BLOCK_CACHED)
        bins_remove(&pool->bins, block);
    if (block->segment->kept)
        pool->budget->kept_cached -= block->size;
}

static bool is_cached_or_retired(const struct block *block)
{
    return block->state == BLOCK_CACHED || block->state == BLOCK_RETIRED;
}

static void list_if_idle(struct segment *segment)
{
    if (segment->busy_blocks > 0)
        return;
    DL_APPEND(segment->pool->idle, segment);
    segment->pool->budget->idle += segment->size;
    segment->idle_since = ++segment->pool->budget->clock;
}

static void unlist_if_idle(struct segment *segment)
{
    if (segment->busy_blocks > 0)
        return;
    DL_DELETE(segment->pool->idle, segment);
    segment->pool->budget->idle -= segment->size;
}

/* Returns a new block for what lies beyond `size`, or NULL if there is no memory for its record. */
static struct block *split(struct block *block, size_t size)
{
    struct block *rest = malloc(sizeof *rest);
    if (!rest)
        return NULL;
    *rest = *block;
    rest->address += size;
    rest->size -= size;
    rest->left = block;
    index_add_block(block->segment->pool->index, rest);
    if (rest->right)
        rest->right->left = rest;
    block->right = rest;
    block->size = size;
    return rest;
}

static void absorb_right(struct block *block)
{
    struct block *right = block->right;
    block->size += right->size;
    block->right = right->right;
    if (block->right)
        block->right->left = block;
    index_remove_block(block->segment->pool->index, right);
    free(right);
}

static bool carves(const struct pool *pool, size_t size)
{
    return pool->carving == CARVE_ANY || (pool->carving == CARVE_SMALL && size_is_small(size));
}

/* Takes a block that is not cached. If it cannot be split, it just stays larger. */
static struct block *make_live(struct block *block, size_t requested, size_t size)
{
    struct pool *pool = block->segment->pool;
    bool has_rest = carves(pool, size) && !block->segment->single_use && block->size > size;
    struct block *rest = has_rest ? split(block, size) : NULL;
    if (rest)
        cache(rest);
    block->segment->busy_blocks++;
    block->state = BLOCK_LIVE;
    block->requested = requested;
    block->serial = index_next_serial(pool->index);
    block->tag = 0;
    charge(pool->budget, block, size_less(block->size, size));
    return block;
}

/* Slack inside a live block is waste that emptying the cache cannot undo. */
static size_t slack_left(const struct pool *pool, size_t size)
{
    const struct budget *budget = pool->budget;
    size_t left = size_less(budget_slack_limit(budget), budget->slack);
    if (pool->carving == CARVE_SMALL)
        return MAX(left, size / 4);
    return budget->watched_fits > 0 && !size_is_small(size) ? 0 : left;
}

RARE static bool spend_slack(struct pool *pool, size_t size, size_t slack)
{
    bool is_affordable = slack <= slack_left(pool, size);
    pool->budget->watched_fits -= pool->budget->watched_fits > 0;
    return is_affordable;
}

static struct block *take(struct pool *pool, struct block *found, size_t requested)
{
    size_t size = pool_block_size(pool, requested);
    if (!found)
        return NULL;
    size_t slack = carves(pool, size) ? 0 : found->size - size;
    if (slack > 0 && !spend_slack(pool, size, slack))
        return NULL;

    uncache(found);
    size_t lead = block_lead(found, size);
    struct block *block = lead > 0 ? split(found, lead) : found;
    if (block != found)
        cache(found);
    if (!block)
        return NULL;
    unlist_if_idle(block->segment);
    return make_live(block, requested, size);
}

static size_t largest_segment_for(const struct pool *pool, size_t size)
{
    if (pool->carving == CARVE_NEVER)
        return 2 * size;
    if (pool->carving == CARVE_ANY)
        return SIZE_MAX;
    return size_is_small(size) ? SIZE_PAGE : 4 * size;
}

size_t pool_largest_fit(const struct pool *pool, size_t size)
{
    size_t largest = pool->has_shapes ? size : largest_segment_for(pool, size);
    return carves(pool, size) ? largest : MIN(largest, size + slack_left(pool, size));
}

struct block *pool_take(struct pool *pool, size_t requested)
{
    size_t size = pool_block_size(pool, requested);
    return take(pool, bins_find(&pool->bins, size, largest_segment_for(pool, size)), requested);
}

struct block *pool_take_shaped(struct pool *pool, size_t requested, uint64_t shape)
{
    size_t size = pool_block_size(pool, requested);
    return take(pool, bins_find_shaped(&pool->bins, size, shape), requested);
}

struct block *pool_take_any(struct pool *pool, size_t requested)
{
    size_t size = pool_block_size(pool, requested);
    return pool->has_shapes ? NULL : take(pool, bins_find_any(&pool->bins, size), requested);
}

void pool_withhold(struct block *block)
{
    struct budget *budget = block->segment->pool->budget;
    refund(budget, block);
    block->state = BLOCK_WITHHELD;
    budget->withheld += block->size;
}

static void put_away(struct block *block, enum block_state state)
{
    refund(block->segment->pool->budget, block);
    if (block->right && block->right->state == state) {
        uncache(block->right);
        absorb_right(block);
    }
    if (block->left && block->left->state == state) {
        block = block->left;
        uncache(block);
        absorb_right(block);
    }
    cache_as(block, state);
    block->segment->busy_blocks--;
    list_if_idle(block->segment);
}

void pool_give(struct block *block)
{
    put_away(block, BLOCK_CACHED);
}

void pool_retire(struct block *block)
{
    put_away(block, BLOCK_RETIRED);
}

void pool_defer(struct block *block, uint64_t ticket)
{
    struct pool *pool = block->segment->pool;
    pool_withhold(block);
    pool->budget->pending += block->size;
    block->state = BLOCK_PENDING;
    block->ticket = ticket;
    DL_APPEND(pool->pending, block);
}

void pool_settle(struct pool *pool, uint64_t ticket)
{
    while (pool->pending && pool->pending->ticket <= ticket) {
        struct block *block = pool->pending;
        DL_DELETE(pool->pending, block);
        pool_give(block);
    }
}

size_t pool_least_segment_size(const struct pool *pool, size_t requested)
{
    size_t size = pool_block_size(pool, requested);
    return pool->carving && size_is_small(size) ? SIZE_PAGE : size;
}

size_t pool_segment_size(const struct pool *pool, size_t requested)
{
    size_t least = pool_least_segment_size(pool, requested);
    size_t step = MAX(pool->growth, pool->budget->held / GROWTH_SHARE);
    /* A segment above the limit would be trimmed each time that it fell idle. */
    step = MIN(step, pool->budget->cache_limit) / SIZE_PAGE * SIZE_PAGE;
    return pool->carving == CARVE_ANY && step > least ? step : least;
}

/* Puts a segment and its blocks in the index, and counts it as held. */
static bool attach(struct segment *segment)
{
    struct pool *pool = segment->pool;
    struct segment *stale = NULL;
    while ((stale = index_segment_overlapping(pool->index, segment->first.address,
                                              segment_span(segment))))
        pool_forget(stale);

    if (!pages_join(segment, pool->index, pool->budget))
        return false;
    if (!index_add_segment(pool->index, segment)) {
        pages_leave(segment, pool->budget);
        return false;
    }
    for (struct block *block = &segment->first; block; block = block->right)
        index_add_block(pool->index, block);
    pool->segment_count++;
    pool->budget->held += segment->size;
    pool->budget->kept += segment->kept ? segment->size : 0;
    raise_peak(&pool->budget->peak_held, pool->budget->held);
    return true;
}

/* Its one block is not cached yet. */
static struct segment *add_segment(struct pool *pool, uint64_t address, size_t size)
{
    struct segment *segment =
        malloc(sizeof *segment + (pool->has_shapes ? sizeof *segment->shape : 0));
    if (!segment)
        return NULL;
    *segment = (struct segment){.size = size, .pool = pool, .has_shape = pool->has_shapes};
    segment->first = (struct block){.address = address, .size = size, .segment = segment};
    if (attach(segment))
        return segment;
    free(segment);
    return NULL;
}

struct segment *pool_add_idle(struct pool *pool, uint64_t address, size_t size)
{
    struct segment *segment = add_segment(pool, address, size);
    if (segment) {
        cache(&segment->first);
        list_if_idle(segment);
    }
    return segment;
}

struct block *pool_add_live(struct pool *pool, uint64_t address, size_t size, size_t requested,
                            bool single_use)
{
    struct segment *segment = add_segment(pool, address, size);
    if (!segment)
        return NULL;
    segment->single_use = single_use;
    return make_live(&segment->first, requested, pool_block_size(pool, requested));
}

void pool_keep(struct segment *segment)
{
    segment->kept = true;
    segment->pool->budget->kept += segment->size;
    segment->pool->budget->kept_cached += segment->size;
}

struct segment *pool_next_to_trim(const struct pool *pool, size_t least, struct segment *other)
{
    struct segment *oldest = pool->idle;
    while (oldest && (oldest->kept || oldest->size < least))
        oldest = oldest->next;
    return oldest && (!other || oldest->idle_since < other->idle_since) ? oldest : other;
}

/* From the index, and whichever list and total it is in. */
static void withdraw(struct block *block)
{
    struct pool *pool = block->segment->pool;
    index_remove_block(pool->index, block);
    if (block->state == BLOCK_PENDING)
        DL_DELETE(pool->pending, block);
    if (is_cached_or_retired(block))
        uncache(block);
    else
        refund(pool->budget, block);
}

void pool_detach(struct segment *segment)
{
    struct pool *pool = segment->pool;
    for (struct block *block = &segment->first; block; block = block->right)
        withdraw(block);
    unlist_if_idle(segment);
    index_remove_segment(pool->index, segment);
    pages_leave(segment, pool->budget);
    pool->segment_count--;
    pool->budget->held -= segment->size;
    pool->budget->kept -= segment->kept ? segment->size : 0;
}

bool pool_reattach(struct segment *segment)
{
    if (!attach(segment))
        return false;
    list_if_idle(segment);
    for (struct block *block = &segment->first; block; block = block->right) {
        if (is_cached_or_retired(block))
            cache_as(block, block->state);
        else
            charge(segment->pool->budget, block, pool_slack_of(block));
    }
    return true;
}

void pool_discard(struct segment *segment)
{
    for (struct block *block = segment->first.right, *next = NULL; block; block = next) {
        next = block->right;
        free(block);
    }
    free(segment);
}

void pool_forget(struct segment *segment)
{
    pool_detach(segment);
    pool_discard(segment);
}

void pool_forget_all(struct pool *pool)
{
    struct block *block = index_block_after(pool->index, NULL);
    while (block && pool->segment_count > 0) {
        struct segment *segment = block->segment;
        while (block && block->segment == segment)
            block = index_block_after(pool->index, block);
        if (segment && segment->pool == pool)
            pool_forget(segment);
    }
}
