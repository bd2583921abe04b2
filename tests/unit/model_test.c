/* Random operations on a pool, checked after each one against a plain list of live blocks. */
#include "pool/pool.h"
#include "tests/support/check.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <utlist.h>

enum { SLOTS = 100, STEPS = 5000, SEEDS = 4 };

struct model {
    uint64_t seed;
    struct index index;
    struct budget budget;
    struct pool pool;
    uint64_t next_address;
    size_t held;
    struct slot {
        uint64_t address;
        size_t size;
    } slots[SLOTS];
    struct block *withheld; /* at most one at a time */
    uint64_t tickets, settled;
    struct slot retired[STEPS]; /* no address is used twice, so these stay out of bounds */
    size_t retired_count;
};

static size_t random_size(struct model *model)
{
    return 1 + random_below(&model->seed, (size_t)2 << random_below(&model->seed, 25));
}

static struct block *grow(struct model *model, size_t requested, bool single_use)
{
    size_t size =
        single_use ? requested + model->pool.padding : pool_segment_size(&model->pool, requested);
    /* Small segments share pages, as the driver's do. */
    uint64_t address = model->next_address;
    if (!size_is_small(size) || address % SIZE_PAGE + size > SIZE_PAGE)
        address = roundup(address, SIZE_PAGE);
    model->next_address = address + size_round(size);
    model->held += size;
    return pool_add_live(&model->pool, address, size, requested, single_use);
}

static void check_apart(struct slot slot, const struct slot *others, size_t count)
{
    for (const struct slot *other = others; other < others + count; other++)
        assert_true(other->address + other->size <= slot.address ||
                    slot.address + slot.size <= other->address);
}

static void allocate(struct model *model, struct slot *slot)
{
    size_t size = random_size(model);
    bool single_use = random_below(&model->seed, 20) == 0;
    const struct block *block = single_use ? NULL : pool_take(&model->pool, size);
    if (!block)
        block = grow(model, size, single_use);

    size_t padded = size + model->pool.padding;
    enum carving carving = model->pool.carving;
    size_t most_times = carving == CARVE_NEVER ? 2 : carving == CARVE_SMALL && padded > MIB ? 4 : 1;
    assert_int_equal(block->address % (size > MIB ? 2 * MIB : 512), 0);
    assert_in_range(block->size, padded, most_times * size_round(padded));
    assert_ptr_not_equal(block, model->withheld);
    struct slot taken = {.address = block->address, .size = size};
    check_apart(taken, model->slots, SLOTS);
    check_apart(taken, model->retired, model->retired_count);
    *slot = taken;
}

static void forget(struct model *model, struct segment *segment)
{
    model->held -= segment->size;
    pool_forget(segment);
}

static void withhold(struct model *model, struct block *block)
{
    pool_withhold(block);
    if (model->withheld)
        pool_give(model->withheld);
    model->withheld = block;
}

static void retire(struct model *model, struct block *block)
{
    model->retired[model->retired_count++] =
        (struct slot){.address = block->address, .size = block->size};
    pool_retire(block);
}

/* As when the driver refuses a free. */
static void detach_and_reattach(struct model *model, struct segment *segment)
{
    pool_detach(segment);
    assert_null(index_block_containing(&model->index, segment->first.address));
    assert_true(pool_reattach(segment));
}

static void release(struct model *model, struct slot *slot)
{
    uint64_t inside = slot->address + random_below(&model->seed, slot->size);
    struct block *block = index_block_containing(&model->index, inside);
    assert_int_equal(block->address, slot->address);
    assert_int_equal(block->requested, slot->size);
    if (block_fills_segment(block))
        detach_and_reattach(model, block->segment);
    if (model->pool.idle)
        detach_and_reattach(model, model->pool.idle);
    if (block->segment->single_use)
        forget(model, block->segment);
    else if (random_below(&model->seed, 30) == 0)
        retire(model, block);
    else if (random_below(&model->seed, 10) == 0)
        withhold(model, block);
    else if (random_below(&model->seed, 4) == 0)
        pool_defer(block, ++model->tickets);
    else
        pool_give(block);
    if (random_below(&model->seed, 20) == 0) {
        model->settled += random_below(&model->seed, model->tickets - model->settled + 1);
        pool_settle(&model->pool, model->settled);
    }
    *slot = (struct slot){0};
    while (budget_exceeded(&model->budget) && model->pool.idle)
        forget(model, model->pool.idle);
}

static bool is_spare(const struct block *block)
{
    return block->state == BLOCK_CACHED || block->state == BLOCK_RETIRED;
}

/* Returns the bytes that are cached or retired. */
static size_t check_segment(const struct model *model, const struct segment *segment)
{
    size_t cached = 0;
    uint64_t address = segment->first.address;
    const struct block *left = NULL;
    for (const struct block *block = &segment->first; block; block = block->right) {
        assert_int_equal(block->address, address);
        assert_ptr_equal(block->left, left);
        assert_ptr_equal(index_block_containing(&model->index, address), block);
        assert_false(is_spare(block) && left && left->state == block->state);
        cached += is_spare(block) ? block->size : 0;
        address += block->size;
        left = block;
    }
    assert_int_equal(address, segment->first.address + segment->size);
    return cached;
}

/* Returns the bytes that are cached or retired. */
static size_t check_segments(const struct model *model)
{
    size_t cached = 0;
    size_t idle = 0;
    size_t count = 0;
    FOR_EACH_BLOCK (&model->index, block) {
        size_t spare = block->left ? 0 : check_segment(model, block->segment);
        cached += spare;
        count += !block->left;
        idle += spare == block->segment->size;
    }
    const struct segment *segment = NULL;
    DL_FOREACH (model->pool.idle, segment) {
        assert_int_equal(check_segment(model, segment), segment->size);
        idle--;
    }
    assert_int_equal(idle, 0);
    assert_int_equal(model->pool.segment_count, count);
    return cached;
}

/* Returns the pending bytes. */
static size_t check_pending(const struct model *model)
{
    size_t pending = 0;
    uint64_t ticket = model->settled;
    const struct block *block = NULL;
    DL_FOREACH (model->pool.pending, block) {
        assert_int_equal(block->ticket, ++ticket);
        pending += block->size;
    }
    assert_int_equal(ticket, model->tickets);
    return pending;
}

/* Returns the cached bytes. */
static size_t check_bins(const struct bins *bins)
{
    size_t cached = 0;
    for (unsigned bin = 0; bin < SIZE_CLASS_COUNT; bin++) {
        if ((bins->occupied[bin / 64] >> bin % 64 & 1) != (bins->lists[bin] != NULL))
            fail_msg("the bit of bin %u is wrong", bin);
        const struct block *block = NULL;
        DL_FOREACH (bins->lists[bin], block) {
            assert_int_equal(size_class_of(block->size), bin);
            cached += block->size;
        }
    }
    return cached;
}

static void check_pages(const struct model *model)
{
    enum { IS_HELD = 1, IS_LIVE = 2 };
    size_t count = (model->next_address - GIB) / SIZE_PAGE + 1;
    unsigned char *pages = calloc(count, 1);
    size_t held = 0;
    size_t live = 0;
    size_t idle = 0;
    FOR_EACH_BLOCK (&model->index, block) {
        unsigned char *page = &pages[(block->segment->first.address - GIB) / SIZE_PAGE];
        size_t size = roundup(block->segment->size, SIZE_PAGE);
        bool is_live = block->state == BLOCK_LIVE;
        held += *page & IS_HELD ? 0 : size;
        live += is_live && !(*page & IS_LIVE) ? size : 0;
        *page |= is_live ? IS_HELD | IS_LIVE : IS_HELD;
        idle += !block->left && block->segment->busy_blocks == 0 ? block->segment->size : 0;
    }
    free(pages);
    assert_int_equal(model->budget.page_bytes, held);
    assert_int_equal(model->budget.live_page_bytes, live);
    assert_int_equal(model->budget.idle, idle);
}

static void check(const struct model *model)
{
    check_pages(model);
    size_t requested = 0;
    size_t count = 0;
    for (const struct slot *slot = model->slots; slot < model->slots + SLOTS; slot++) {
        requested += slot->size;
        count += slot->size > 0;
    }
    assert_int_equal(model->budget.requested, requested);
    assert_int_equal(model->budget.live_blocks, count);
    assert_int_equal(model->budget.held, model->held);
    assert_int_equal(model->budget.pending, check_pending(model));
    assert_int_equal(model->budget.withheld - model->budget.pending,
                     model->withheld ? model->withheld->size : 0);
    size_t quarter = model->pool.carving == CARVE_SMALL ? model->budget.used / 4 : 0;
    assert_true(model->budget.slack <= model->budget.slack_limit + quarter);
    assert_int_equal(budget_cached(&model->budget), check_segments(model));
    size_t retired = 0;
    FOR_EACH_BLOCK (&model->index, block)
        retired += block->state == BLOCK_RETIRED ? block->size : 0;
    assert_int_equal(budget_cached(&model->budget) - retired, check_bins(&model->pool.bins));
}

static void run(uint64_t seed, enum carving carving)
{
    struct model *model = calloc(1, sizeof *model);
    model->seed = seed;
    model->next_address = GIB;
    model->budget =
        (struct budget){.cache_limit = 96 * MIB, .slack_limit = 8 * MIB, .shares_pages = true};
    model->pool.index = &model->index;
    model->pool.budget = &model->budget;
    model->pool.carving = carving;
    model->pool.growth = 64 * MIB;
    model->pool.padding = seed % 2 ? 0 : 600;

    for (int step = 0; step < STEPS; step++) {
        struct slot *slot = &model->slots[random_below(&model->seed, SLOTS)];
        (slot->size ? release : allocate)(model, slot);
        check(model);
    }
    pool_forget_all(&model->pool);
    assert_int_equal(model->budget.held + model->budget.used + model->budget.slack, 0);
    assert_int_equal(model->budget.withheld, 0);
    assert_null(model->index.buckets);
    free(model);
}

static void whole_blocks_match_the_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run(seed, CARVE_NEVER);
}

static void carved_blocks_match_the_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run(seed, CARVE_SMALL);
}

static void arenas_match_the_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run(seed, CARVE_ANY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_blocks_match_the_model),
        cmocka_unit_test(carved_blocks_match_the_model),
        cmocka_unit_test(arenas_match_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
