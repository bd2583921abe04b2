/* A checkpoint holds no cache, and a restore is not starved by one. */
#include "tests/reclaim/reclaim.h"

#include <stdlib.h>
#include <unistd.h>

/* The harness resolves the functions of an older release. */
#define RESOLVE(name) (cu.name = gpu_resolve("cu" #name, 12080, 0))

static void lock(pid_t process)
{
    if (!RESOLVE(CheckpointProcessLock) || !RESOLVE(CheckpointProcessCheckpoint) ||
        !RESOLVE(CheckpointProcessRestore) || !RESOLVE(CheckpointProcessUnlock))
        check_skip("the driver has no checkpoint calls");
    OK(cu.CheckpointProcessLock(process, &(CUcheckpointLockArgs){0}));
}

static void checkpoint(pid_t process)
{
    lock(process);
    OK(cu.CheckpointProcessCheckpoint(process, &(CUcheckpointCheckpointArgs){0}));
}

static void restore(pid_t process)
{
    OK(cu.CheckpointProcessRestore(process, &(CUcheckpointRestoreArgs){0}));
    OK(cu.CheckpointProcessUnlock(process, &(CUcheckpointUnlockArgs){0}));
}

CASE(a_process_that_checkpoints_itself_empties_its_cache_first)
{
    CUdeviceptr kept = allocate(ON_DEVICE, 4096);
    fill(kept, 42, 4096, NULL);
    cache(ON_DEVICE, 128 * MIB);
    cache(ON_HOST, 32 * MIB);
    OK(cu.MemFree(allocate_managed(4 * MIB)));
    checkpoint(getpid());
    CHECK(cached(ON_DEVICE) == 0 && cached(ON_HOST) == 0);
    AWAIT(!maps_an_entry(getpid()));
    restore(getpid());
    CHECK(holds_only(kept, 42, 4096, NULL));
    cache(ON_DEVICE, 32 * MIB);
    CHECK(cached(ON_DEVICE) >= 32 * MIB);
}

CASE(a_process_that_is_checkpointed_from_outside_offers_nothing_and_survives)
{
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start("GPUPOOL_IDLE_RELEASE=auto");
    neighbour_do(neighbour, CACHE_DEVICE, 32 * MIB);
    checkpoint(neighbour.process);
    AWAIT(available() == vacant());
    usleep(1600000); /* in which its cache would have aged */
    restore(neighbour.process);
    AWAIT(neighbour_do(neighbour, COUNT_DEVICE, 0) == 0);
}

/* CRIU would need the registry entry's file wherever the process is restored. */
CASE(a_checkpointed_process_has_no_entry_until_it_is_restored)
{
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start(NULL);
    size_t reclaimable = neighbour_do(neighbour, CACHE_DEVICE, 32 * MIB);
    checkpoint(neighbour.process);
    AWAIT(!maps_an_entry(neighbour.process));
    restore(neighbour.process);
    AWAIT(available() == vacant() + reclaimable);
}

/* The reclaimer waits in the driver with its entry published, and so seems to be at work. */
CASE(a_restore_does_not_wait_for_a_reclaimer_that_the_lock_holds_back)
{
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start("GPUPOOL_IDLE_RELEASE=auto");
    neighbour_do(neighbour, CACHE_DEVICE, 32 * MIB);
    lock(neighbour.process);
    usleep(1600000);
    OK(cu.CheckpointProcessCheckpoint(neighbour.process, &(CUcheckpointCheckpointArgs){0}));
    alarm(20);
    restore(neighbour.process);
    alarm(0);
    AWAIT(neighbour_do(neighbour, COUNT_DEVICE, 0) == 0);
}

CASE(a_restore_gets_memory_from_neighbours)
{
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start("GPUPOOL_DEVICE_CACHE_LIMIT=25%");
    allocate(ON_DEVICE, 128 * MIB);
    size_t reclaimable =
        gpu_is_simulated() ? 192 * MIB : 2 * GIB; /* the context needs its own too */
    checkpoint(getpid());
    neighbour_do(neighbour, CACHE_DEVICE, reclaimable);
    neighbour_do(neighbour, LEAVE_ONLY, 64 * MIB);
    restore(getpid());
    CHECK_EQUAL(neighbour_do(neighbour, COUNT_DEVICE, 0), 0);
}
