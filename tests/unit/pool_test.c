#include "pool/pool.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

struct fixture {
    struct index index;
    struct budget budget;
    struct pool pool;
};

static int set_up(void **state)
{
    struct fixture *f = *state = calloc(1, sizeof *f);
    f->budget.shares_pages = true;
    f->budget.slack_limit = f->budget.cache_limit = 100 * GIB;
    f->pool.index = &f->index;
    f->pool.budget = &f->budget;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    pool_forget_all(&f->pool);
    bool empty = !f->index.buckets && !f->index.segments && !f->budget.held && !f->budget.used &&
                 !f->budget.kept;
    free(f);
    return empty ? 0 : -1;
}

static void sizes_round_as_the_driver_does(void **state)
{
    (void)state;
    assert_int_equal(size_round(1), 512);
    assert_int_equal(size_round(513), 1024);
    assert_int_equal(size_round(MIB), MIB);
    assert_int_equal(size_round(MIB + 1), 2 * MIB);
    assert_int_equal(size_round(GIB + 1), GIB + 2 * MIB);
}

static void classes_rise_without_gaps_and_fit_the_table(void **state)
{
    (void)state;
    unsigned before = 0;
    for (size_t size = 512; size <= SIZE_POOLABLE_MAX; size += (size / 512 / 100 + 1) * 512) {
        assert_in_range(size_class_of(size), before, before + 1);
        before = size_class_of(size);
    }
    assert_true(size_class_of(SIZE_POOLABLE_MAX) + 1 < SIZE_CLASS_COUNT);
}

static void whole_blocks_go_by_best_fit_up_to_twice_the_size(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool_add_idle(pool, 1 * GIB, 16 * MIB);
    pool_add_idle(pool, 2 * GIB, 10 * MIB);
    pool_add_idle(pool, 3 * GIB, 12 * MIB);
    assert_null(pool_take(pool, 4 * MIB));
    assert_null(pool_take(pool, 16 * MIB + 1));
    assert_int_equal(pool_take(pool, 8 * MIB)->address, 2 * GIB);
    assert_int_equal(pool_take(pool, 8 * MIB)->address, 3 * GIB);
    assert_int_equal(pool_take(pool, 8 * MIB)->size, 16 * MIB);
    assert_int_equal(pool->budget->slack, 14 * MIB);
}

static void slack_is_bounded_but_exact_fits_are_not(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->budget->slack_limit = 3 * MIB;
    pool_add_idle(pool, 1 * GIB, 8 * MIB);
    pool_add_idle(pool, 2 * GIB, 8 * MIB);
    assert_non_null(pool_take(pool, 6 * MIB));
    assert_null(pool_take(pool, 6 * MIB));
    assert_non_null(pool_take(pool, 8 * MIB - 1));
}

static void watched_fits_of_large_blocks_are_exact(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->budget->watched_fits = 2;
    pool_add_idle(pool, 1 * GIB, 200 * MIB);
    pool_add_idle(pool, 2 * GIB, 2048);
    assert_null(pool_take(pool, 198 * MIB));
    assert_non_null(pool_take(pool, 1024));
    assert_non_null(pool_take(pool, 100 * MIB));
}

/* Each comes to a card on which the earlier ones hold as much as it will. */
static void the_slack_of_many_processes_stays_near_that_of_one(void **state)
{
    (void)state;
    struct budget budget = {.slack_limit = 800 * MIB, .card = 80000 * MIB, .held = 2000 * MIB};
    size_t sum = 0;
    for (size_t earlier = 0; earlier < 8; earlier++) {
        budget.available_bytes = budget.card - budget.card / 50 - earlier * budget.held;
        sum += budget_slack_limit(&budget);
        assert_true(earlier > 0 || sum == budget.slack_limit);
    }
    assert_in_range(sum, 800 * MIB, 1350 * MIB);
}

static void carved_blocks_merge_back(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->carving = CARVE_SMALL;
    struct block *first = pool_add_live(pool, GIB, pool_segment_size(pool, 100), 100, false);
    struct block *second = pool_take(pool, 600);
    struct block *third = pool_take(pool, 1);
    assert_int_equal(second->address, GIB + 512);
    assert_int_equal(third->address, GIB + 1536);
    assert_ptr_equal(index_block_containing(pool->index, GIB + 1535), second);
    pool_give(first);
    pool_give(third);
    assert_null(pool->idle);
    pool_give(second);
    assert_int_equal(pool_take(pool, 2 * MIB)->address, GIB);
}

static void small_blocks_stay_out_of_large_segments(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->carving = CARVE_SMALL;
    pool_add_idle(pool, GIB, 64 * MIB);
    assert_null(pool_take(pool, MIB));
    assert_null(pool_take(pool, 14 * MIB));
    assert_int_equal(pool_take(pool, 14 * MIB + 1)->size, 64 * MIB);
}

static void large_pinned_blocks_waste_at_most_a_quarter_beyond_the_limit(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->carving = CARVE_SMALL;
    pool->budget->slack_limit = 32 * MIB;
    pool_add_idle(pool, 1 * GIB, 60 * MIB);
    pool_add_idle(pool, 2 * GIB, 60 * MIB);
    assert_null(pool_take(pool, 26 * MIB));
    assert_non_null(pool_take(pool, 28 * MIB));
    assert_null(pool_take(pool, 46 * MIB));
    assert_non_null(pool_take(pool, 48 * MIB));
}

static void idle_segments_are_listed_oldest_first(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool_add_idle(pool, 1 * GIB, 2 * MIB);
    pool_add_idle(pool, 2 * GIB, 64 * MIB);
    assert_int_equal(pool->idle->first.address, 1 * GIB);
    pool_give(pool_take(pool, 2 * MIB));
    assert_int_equal(pool->idle->first.address, 2 * GIB);
}

static void a_new_segment_evicts_stale_records(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool_add_idle(pool, GIB, 2 * MIB);
    pool_add_live(pool, GIB + 2 * MIB, 2 * MIB, 2 * MIB, false);
    pool_add_idle(pool, GIB + 4 * MIB, 512);
    pool_add_live(pool, GIB + MIB, 3 * MIB, 3 * MIB, true);
    assert_int_equal(pool->budget->held, 3 * MIB + 512);
    assert_int_equal(pool->budget->live_blocks, 1);
    assert_null(index_block_containing(pool->index, GIB));
}

static void the_budget_has_two_bounds(void **state)
{
    (void)state;
    struct budget budget = {.cache_limit = GIB, .held = 3 * GIB, .used = 2 * GIB};
    budget.peak_used = budget.used;
    assert_false(budget_exceeded(&budget));
    budget.held++;
    assert_true(budget_exceeded(&budget));

    budget = (struct budget){.cache_limit = GIB, .held = 84 * MIB, .peak_used = 10 * MIB};
    assert_false(budget_exceeded(&budget));
    budget.held++;
    assert_true(budget_exceeded(&budget));
    budget.reserved = 1;
    assert_false(budget_exceeded(&budget));
}

/* What keeps a free from slowing down as blocks accumulate, at both of the driver's strides. */
static void hash_chains_stay_short(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    for (uint64_t i = 0; i < 50000; i++) {
        pool_add_idle(pool, 0x7f0000000000 + i * 512, 512);
        pool_add_idle(pool, 0x600000000000 + i * 2 * MIB, 2 * MIB);
    }
    for (size_t i = 0; i < pool->index->bucket_count; i++) {
        size_t length = 0;
        for (const struct block *block = pool->index->buckets[i]; block; block = block->chain)
            length++;
        assert_in_range(length, 0, 8);
    }
}

static void pending_blocks_wait_for_their_ticket(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool_defer(pool_add_live(pool, 1 * GIB, 2 * MIB, 2 * MIB, false), 1);
    pool_defer(pool_add_live(pool, 2 * GIB, 2 * MIB, 2 * MIB, false), 3);
    assert_null(pool_take_any(pool, 2 * MIB));
    pool_settle(pool, 2);
    assert_int_equal(pool->budget->pending, 2 * MIB);
    assert_int_equal(pool_take(pool, 2 * MIB)->address, 1 * GIB);
    assert_null(pool_take(pool, 2 * MIB));
}

static void an_arena_serves_every_size_with_the_drivers_alignment(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->carving = CARVE_ANY;
    pool->growth = 16 * MIB;
    pool_add_idle(pool, GIB, 64 * MIB);
    assert_int_equal(pool_take(pool, 1)->address, GIB);
    assert_null(pool_take(pool, 62 * MIB + 1));
    assert_int_equal(pool_take(pool, 3 * MIB)->address, GIB + 2 * MIB);
    assert_int_equal(pool_take(pool, MIB)->address, GIB + 512);
    assert_int_equal(pool_segment_size(pool, 1), 16 * MIB);
    assert_int_equal(pool_segment_size(pool, 99 * MIB), 100 * MIB);
    pool_add_idle(pool, 2 * GIB, GIB - 64 * MIB);
    assert_int_equal(pool_segment_size(pool, 1), 64 * MIB);
}

static void growth_stays_within_the_cache_limit(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->carving = CARVE_ANY;
    pool->growth = GIB;
    pool->budget->cache_limit = 33 * MIB;
    assert_int_equal(pool_segment_size(pool, 1), 32 * MIB);
}

static void the_last_resort_sees_past_a_crowd_of_near_misses(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool_add_idle(pool, GIB, 130 * MIB);
    for (uint64_t i = 0; i < 40; i++)
        pool_add_idle(pool, (2 + i) * GIB, 128 * MIB);
    assert_int_equal(pool_take_any(pool, 130 * MIB)->address, GIB);
}

static void only_the_free_part_of_a_kept_segment_is_excused(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool->budget->cache_limit = 0;
    pool_keep(pool_add_idle(pool, GIB, GIB));
    assert_false(budget_exceeded(pool->budget));
    pool_take(pool, GIB);
    pool_add_idle(pool, 2 * GIB, 2 * MIB);
    assert_true(budget_exceeded(pool->budget));
}

static void a_kept_segment_is_not_trimmed(void **state)
{
    struct pool *pool = &((struct fixture *)*state)->pool;
    pool_keep(pool_add_idle(pool, GIB, GIB));
    assert_false(budget_exceeded(pool->budget));
    assert_null(pool_next_to_trim(pool, 0, NULL));
    struct segment *other = pool_add_idle(pool, 2 * GIB, 2 * MIB);
    assert_ptr_equal(pool_next_to_trim(pool, 0, NULL), other);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sizes_round_as_the_driver_does),
        TEST(classes_rise_without_gaps_and_fit_the_table),
        TEST(whole_blocks_go_by_best_fit_up_to_twice_the_size),
        TEST(slack_is_bounded_but_exact_fits_are_not),
        TEST(watched_fits_of_large_blocks_are_exact),
        TEST(the_slack_of_many_processes_stays_near_that_of_one),
        TEST(carved_blocks_merge_back),
        TEST(small_blocks_stay_out_of_large_segments),
        TEST(large_pinned_blocks_waste_at_most_a_quarter_beyond_the_limit),
        TEST(idle_segments_are_listed_oldest_first),
        TEST(a_new_segment_evicts_stale_records),
        TEST(the_budget_has_two_bounds),
        TEST(hash_chains_stay_short),
        TEST(pending_blocks_wait_for_their_ticket),
        TEST(an_arena_serves_every_size_with_the_drivers_alignment),
        TEST(growth_stays_within_the_cache_limit),
        TEST(the_last_resort_sees_past_a_crowd_of_near_misses),
        TEST(only_the_free_part_of_a_kept_segment_is_excused),
        TEST(a_kept_segment_is_not_trimmed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
