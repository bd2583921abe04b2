/* The lock that begins a checkpoint, at which gpupool empties its cache. */
#include "bench/hooked/groups.h"
#include "bench/hooked/timing.h"

#include <stdio.h>
#include <unistd.h>

enum { FIRST_VERSION = 12080, LOCKS = 3, TIME_LIMIT_SECONDS = 10 };

static bool lock_and_unlock(void)
{
    return cu.CheckpointProcessLock && cu.CheckpointProcessUnlock &&
           cu.CheckpointProcessLock(getpid(), &(CUcheckpointLockArgs){0}) == CUDA_SUCCESS &&
           cu.CheckpointProcessUnlock(getpid(), &(CUcheckpointUnlockArgs){0}) == CUDA_SUCCESS;
}

void time_checkpoint(void)
{
    cu.CheckpointProcessLock = gpu_resolve("cuCheckpointProcessLock", FIRST_VERSION, 0);
    cu.CheckpointProcessUnlock = gpu_resolve("cuCheckpointProcessUnlock", FIRST_VERSION, 0);
    /* A process that stayed locked would wait for ever in its exit. */
    alarm(TIME_LIMIT_SECONDS);
    double times[LOCKS];
    for (int i = 0; i < LOCKS; i++) {
        double start = microseconds();
        if (!lock_and_unlock()) {
            fputs("This driver cannot lock a process for a checkpoint.\n", stderr);
            return;
        }
        times[i] = microseconds() - start;
    }
    print_row("locking and unlocking for a checkpoint", median_of(times, LOCKS));
}
