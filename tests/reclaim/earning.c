/* Beyond a floor, the cache keeps only what the program asks for again. */
#include "tests/reclaim/reclaim.h"

#include <stdlib.h>
#include <unistd.h>

#define FLOOR (64 * MIB)
#define BUFFER (160 * MIB)

#define FOR_EACH_KIND(kind) for (enum kind kind = 0; (kind) < KIND_COUNT; (kind)++)

static void cycle(enum kind kind, size_t size)
{
    OK(try_free(kind, allocate(kind, size)));
}

CASE(a_buffer_that_is_freed_once_goes_to_the_driver)
{
    FOR_EACH_KIND(kind)
    {
        cycle(kind, BUFFER);
        CHECK_EQUAL(cached(kind), 0);
    }
}

CASE(many_blocks_that_are_freed_once_leave_only_the_floor)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    FOR_EACH_KIND(kind)
    {
        cycle_blocks(kind, 4 * FLOOR);
        CHECK_EQUAL(cached(kind), FLOOR);
    }
}

CASE(a_buffer_is_cached_from_its_second_use)
{
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    FOR_EACH_KIND(kind)
    {
        cycle(kind, BUFFER);
        cycle(kind, BUFFER);
        CHECK_EQUAL(cached(kind), BUFFER);
    }
}

CASE(a_buffer_that_returns_too_late_for_a_hit_earns_nothing)
{
    cycle(ON_DEVICE, BUFFER);
    usleep(1400000);
    cycle(ON_DEVICE, BUFFER);
    CHECK_EQUAL(cached(ON_DEVICE), 0);
}

CASE(what_has_aged_must_be_earned_again)
{
    AWAIT((cycle(ON_DEVICE, BUFFER), cached(ON_DEVICE) == BUFFER));
    AWAIT(cached(ON_DEVICE) == 0);
    cycle(ON_DEVICE, BUFFER);
    CHECK_EQUAL(cached(ON_DEVICE), 0);
}

CASE(a_limit_of_the_users_need_not_be_earned)
{
    use_settings("GPUPOOL_DEVICE_CACHE_LIMIT=200M GPUPOOL_PINNED_CACHE_LIMIT=200M");
    FOR_EACH_KIND(kind)
    {
        cycle(kind, BUFFER);
        CHECK_EQUAL(cached(kind), BUFFER);
    }
}

/* The first block that is freed on each of the driver's pages would keep all of that page. */
CASE(small_blocks_keep_few_more_pages_than_the_floor)
{
    enum { PER_PAGE = 32, COUNT = 100 * PER_PAGE };
    static CUdeviceptr blocks[COUNT];
    use_settings("GPUPOOL_IDLE_RELEASE=never");
    cycle(ON_DEVICE, 2 * MIB);
    size_t before = vacant();
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = allocate(ON_DEVICE, 2 * MIB / PER_PAGE);
    for (size_t place = 0; place < PER_PAGE; place++)
        for (size_t i = place; i < COUNT; i += PER_PAGE)
            OK(cu.MemFree(blocks[i]));
    AWAIT(vacant() + FLOOR * 3 / 2 >= before);
}

CASE(live_pinned_blocks_hold_little_more_than_their_size)
{
    enum { ROUNDS = 8 };
    for (int round = 0; round < ROUNDS; round++) {
        cycle(ON_HOST, 64 * MIB);
        allocate(ON_HOST, 16 * MIB);
    }
    AWAIT(cached(ON_HOST) <= ROUNDS * 16 * MIB / 4);
}

/* Slack is part of a live block, and no allocation can have it. */
CASE(slack_is_not_reported_as_free)
{
    cycle(ON_DEVICE, 12 * MIB);
    allocate(ON_DEVICE, 6 * MIB);
    CHECK_EQUAL(available(), vacant() + (cached(ON_DEVICE) == 12 * MIB ? 12 * MIB : 0));
}

CASE(processes_on_one_card_share_the_slack_of_one)
{
    enum { PROCESS_COUNT = 6 };
    skip_on_a_real_gpu();
    share_the_card(NULL);
    size_t slack = 0;
    for (int i = 0; i < PROCESS_COUNT; i++) {
        struct neighbour neighbour = neighbour_start(NULL);
        neighbour_do(neighbour, CACHE_DEVICE, 64 * MIB);
        for (int block = 0; block < 8; block++)
            OK(neighbour_do(neighbour, TAKE, 6 * MIB));
        neighbour_do(neighbour, TRIM, 0);
        slack += neighbour_do(neighbour, COUNT_DEVICE, 0);
    }
    CHECK(slack > 0 && slack <= GIB / 100);
}
