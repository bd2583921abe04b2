/* How a ring is earned, and when it goes. */
#include "include/gpupool.h"
#include "tests/staging/host.h"

#include <errno.h>
#include <stdlib.h>

static bool upload(size_t size)
{
    static char zeros[EARNING];
    static CUdeviceptr block;
    block = block ?: allocate(ON_DEVICE, sizeof zeros);
    size_t uploaded = seen.uploaded;
    OK(cu.MemcpyHtoD(block, zeros, size));
    return seen.uploaded > uploaded;
}

CASE(one_copy_of_four_mebibytes_sets_nothing_up)
{
    CHECK(!round_trip(4 * MIB));
    CHECK(seen.rings_opened == 0 && seen.workers == 0);
}

CASE(a_run_of_copies_earns_staging)
{
    int copies = 1;
    while (!upload(4 * MIB))
        CHECK(copies++ < 1000);
    CHECK(copies >= 32);
    CHECK_EQUAL(seen.rings_opened, 1);
}

CASE(smaller_copies_are_never_staged)
{
    CHECK(upload(EARNING));
    CHECK(!upload(4 * MIB - 1));
}

CASE(a_pause_loses_what_was_earned)
{
    CHECK(!upload(EARNING / 2));
    usleep(1200000);
    CHECK(!upload(EARNING / 2));
}

CASE(slots_and_threads_go_when_idle_and_come_back)
{
    CHECK(round_trip(EARNING));
    AWAIT(rings_mapped() == 0 && seen.workers == 0);
    CHECK(round_trip(EARNING));
}

CASE(slots_go_although_nothing_is_cached)
{
    CHECK(upload(EARNING));
    AWAIT(rings_mapped() == 0);
}

/* Unpinning them would wait for the kernel, and hold back every launch meanwhile. */
CASE(slots_stay_while_a_kernel_runs)
{
    struct hold hold = hold_prepare();
    CUdeviceptr other = allocate(ON_DEVICE, 1);
    hold_for(&hold, UNTIL_RELEASED);
    CUdeviceptr block = allocate(ON_DEVICE, EARNING);
    void *zeros = calloc(EARNING, 1);
    CUstream stream = gpu_stream();
    OK(cu.MemcpyHtoDAsync(block, zeros, EARNING, stream));
    usleep(1600000);
    fill(other, 1, 1, stream);
    CHECK(!hold_has_ended(&hold) && rings_mapped() == 1);
    hold_release(&hold);
    AWAIT(rings_mapped() == 0);
    free(zeros);
}

CASE(slots_go_with_their_context)
{
    CHECK(round_trip(EARNING));
    OK(cu.DevicePrimaryCtxReset(0));
    CHECK_EQUAL(rings_mapped(), 0);
    gpu_use(0);
    CHECK(round_trip(EARNING));
}

CASE(slots_go_with_the_cache_on_request)
{
    CHECK(upload(EARNING));
    CHECK(gpupool_trim());
    CHECK_EQUAL(rings_mapped(), 0);
}

CASE(slots_go_before_a_checkpoint)
{
    CHECK(upload(EARNING));
    cu.CheckpointProcessLock = gpu_resolve("cuCheckpointProcessLock", 12080, 0);
    cu.CheckpointProcessUnlock = gpu_resolve("cuCheckpointProcessUnlock", 12080, 0);
    OK(cu.CheckpointProcessLock(getpid(), &(CUcheckpointLockArgs){0}));
    CHECK_EQUAL(rings_mapped(), 0);
    OK(cu.CheckpointProcessUnlock(getpid(), &(CUcheckpointUnlockArgs){0}));
}

/* The kernel keeps the rings from ageing, however slow the machine is. */
CASE(no_more_than_two_contexts_have_slots)
{
    static char zeros[EARNING];
    struct hold hold = hold_prepare();
    hold_for(&hold, UNTIL_RELEASED);
    for (int i = 0; i < 3; i++) {
        create_context(0);
        OK(cu.MemcpyHtoD(allocate(ON_DEVICE, EARNING), zeros, EARNING));
    }
    CHECK_EQUAL(rings_mapped(), 2);
    hold_release(&hold);
}

CASE(a_kernel_that_cannot_populate_gets_no_staging)
{
    played.is_old_kernel = true;
    CHECK(!round_trip(EARNING) && seen.rings_opened == 0 && seen.workers == 0);
}

static void check_nothing_is_set_up(const char *settings)
{
    use_settings(settings);
    CHECK(!round_trip(EARNING) && seen.rings_opened == 0 && seen.workers == 0);
}

CASE(an_integrated_gpu_gets_no_staging)
{
    check_nothing_is_set_up("SIM_INTEGRATED=1");
}

CASE(a_gpu_with_the_hosts_page_tables_gets_no_staging)
{
    check_nothing_is_set_up("SIM_HOST_PAGE_TABLES=1");
}

CASE(zero_threads_turn_staging_off)
{
    check_nothing_is_set_up("GPUPOOL_COPY_THREADS=0");
}

CASE(pooling_off_turns_staging_off)
{
    check_nothing_is_set_up("GPUPOOL_POOLING=off");
}

CASE(a_copy_arrives_if_the_slots_cannot_be_pinned)
{
    use_settings("SIM_FAIL=cuMemHostRegister_v2,2,1");
    CHECK(!round_trip(EARNING) && rings_mapped() == 0);
}

static void check_the_driver_takes_over(const char *failure)
{
    use_settings(failure);
    int staged = 0;
    for (int trip = 0; trip < 3; trip++)
        staged += round_trip(EARNING);
    CHECK(staged > 0);
}

CASE(a_copy_arrives_if_a_piece_fails)
{
    check_the_driver_takes_over("SIM_FAIL=cuMemcpyAsync,2,7");
}

CASE(a_copy_arrives_if_an_event_cannot_be_recorded)
{
    check_the_driver_takes_over("SIM_FAIL=cuEventRecord,2,7");
}

CASE(a_staged_copy_keeps_errno)
{
    upload(1);
    errno = EDOM;
    CHECK(upload(EARNING));
    CHECK_EQUAL(errno, EDOM);
}

/* tests/reports/test_copies.py also runs this case where nothing may be staged. */
CASE(copies_are_staged_unless_pooling_is_off_or_absent)
{
    bool is_pooled = getenv("LD_PRELOAD") && !getenv("GPUPOOL_POOLING");
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(upload(EARNING), is_pooled);
}
