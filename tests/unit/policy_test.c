/* The decisions that the library and a replay share. */
#include "pool/policy.h"
#include "tests/support/units.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>

static struct options options;
static struct account account;
static struct index records;
static struct heap heap, successor;
static uint64_t next_address;

static void open_with(enum memory_kind kind, const char *first, const char *second)
{
    options_read(&options, (char *const[]){(char *)first, (char *)second, NULL}, NULL);
    account = (struct account){0};
    heap = successor = (struct heap){0};
    account_open(&account, &options, memory_of(kind, 3), 1024 * MIB);
    heap_open(&heap, &account, NULL, &records);
    heap_open(&successor, &account, NULL, &records);
}

static int forget_all(void **state)
{
    (void)state;
    FOR_EACH_HEAP (&heap, each)
        heap_forget(each);
    heap_forget(&successor);
    heap_free_others(&heap);
    return account.budget.held != 0 || account.budget.reserved != account.growth;
}

static struct segment *supply(size_t size, void *to)
{
    next_address += 1024 * MIB;
    return pool_add_idle(&((struct heap *)to)->pool, next_address, size);
}

static void the_arena_is_ordered_before_the_blocks(void **state)
{
    (void)state;
    open_with(MEMORY_DEVICE, "GPUPOOL_DEVICE_ARENA=8M", "GPUPOOL_DEVICE_PREALLOC=4M:2,1%:5");
    struct prealloc_step step;
    assert_true(policy_prealloc_step(&account, 0, &step) && step.is_arena && step.size == 8 * MIB);
    assert_null(policy_run_prealloc_step(&heap, &step, supply, &heap));
    assert_int_equal(account.budget.kept, 8 * MIB);
    assert_true(policy_prealloc_step(&account, 1, &step) && !step.is_arena && step.count == 2);
    assert_true(policy_prealloc_step(&account, 2, &step) && step.size == 1024 * MIB / 100);
    assert_false(policy_prealloc_step(&account, 3, &step));
    assert_true(policy_allocates_ahead(&heap, false));
    assert_false(policy_allocates_ahead(&heap, true));
}

/* The library drops its lock for each segment, and a reset can replace the heap meanwhile. */
static void an_order_is_booked_to_the_heap_that_got_the_segments(void **state)
{
    (void)state;
    open_with(MEMORY_DEVICE, "GPUPOOL_DEVICE_PREALLOC=4M:3", "GPUPOOL_DEVICE_CACHE_LIMIT=8M");
    struct prealloc_step step;
    assert_true(policy_prealloc_step(&account, 0, &step));
    assert_string_equal(policy_run_prealloc_step(&heap, &step, supply, &successor),
                        "the cache limit is reached");
    assert_int_equal(step.added, 2);
    assert_int_equal(heap.reserved, 0);
    assert_int_equal(successor.reserved, 8 * MIB);
}

static void the_oldest_segment_is_trimmed_whatever_its_flags(void **state)
{
    (void)state;
    open_with(MEMORY_PINNED, "GPUPOOL_PINNED_CACHE_LIMIT=6M", NULL);
    struct heap *other = heap_find(&heap, 4, 0);
    assert_ptr_equal(heap_find(&heap, 4, 0), other);
    assert_ptr_equal(heap_find(&heap, 0, 0), &heap);
    const struct segment *oldest = supply(2 * MIB, other);
    const struct segment *large = supply(4 * MIB, &heap);
    assert_null(policy_next_to_release(&heap, &GOAL_OF_A_FREE));
    supply(4 * MIB, other);
    assert_ptr_equal(policy_next_to_release(&heap, &GOAL_OF_A_FREE), oldest);
    assert_ptr_equal(policy_only_one_to_trim(&heap), large);
}

static void segments_age_in_order_and_a_free_takes_only_a_few(void **state)
{
    (void)state;
    open_with(MEMORY_DEVICE, NULL, NULL);
    for (int i = 0; i < 20; i++)
        supply(2 * MIB, &heap);
    uint64_t then = account.budget.clock;
    supply(4 * MIB, &heap);
    assert_false(policy_has_stale(&heap));
    policy_age(&heap, then);
    struct segment *segment = NULL;
    for (struct goal goal = GOAL_OF_A_FREE; (segment = policy_next_to_release(&heap, &goal));)
        pool_forget(segment);
    assert_int_equal(account.budget.held, 12 * MIB);
    for (struct goal goal = GOAL_OF_A_FREE; (segment = policy_next_to_release(&heap, &goal));)
        pool_forget(segment);
    assert_int_equal(account.budget.held, 4 * MIB);
    assert_true(policy_has_fresh(&heap));
}

static void each_kind_has_its_own_name_options_and_accounts(void **state)
{
    (void)state;
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++) {
        char setting[64];
        if (kinds[kind].is_tunable) {
            snprintf(setting, sizeof setting, "%s_ARENA=4M", kinds[kind].variables);
            open_with(kind, setting, NULL);
            assert_int_equal(account.arena, 4 * MIB);
        }
        snprintf(setting, sizeof setting, "%s_CACHE_LIMIT=4M", kinds[kind].variables);
        open_with(kind, setting, NULL);
        assert_int_equal(account.budget.cache_limit, 4 * MIB);
        assert_int_equal(kind_named(kinds[kind].title), kind);
        assert_non_null(strstr(KIND_NAMES, kinds[kind].name));
        assert_int_equal(memory_number(account.memory),
                         kind * DEVICE_LIMIT + (kinds[kind].is_on_gpu ? 3 : 0));
    }
    assert_int_equal(kind_named("paper"), KIND_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_arena_is_ordered_before_the_blocks, forget_all),
        cmocka_unit_test_teardown(an_order_is_booked_to_the_heap_that_got_the_segments, forget_all),
        cmocka_unit_test_teardown(the_oldest_segment_is_trimmed_whatever_its_flags, forget_all),
        cmocka_unit_test_teardown(segments_age_in_order_and_a_free_takes_only_a_few, forget_all),
        cmocka_unit_test_teardown(each_kind_has_its_own_name_options_and_accounts, forget_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
