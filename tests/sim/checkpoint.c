/* Checkpoints, of this process or of another on the same card. */
#include "tests/sim/sim.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

static bool is_held_back(const char *name)
{
    return starts_with(name, "cuMemAlloc") || starts_with(name, "cuMemFree") ||
           starts_with(name, "cuCtxRecordEvent") || starts_with(name, "cuMemHostUnregister");
}

CUresult sim_meet_checkpoint(const char *name)
{
    const struct tenant *own = sim_tenant(0);
    while (own && own->phase != RUNNING && is_held_back(name))
        usleep(1000);
    if (!own || own->phase < CHECKPOINTED)
        return CUDA_SUCCESS;
    if (starts_with(name, "cuStreamSynchronize"))
        raise(SIGKILL); /* the driver's is SIGSEGV, which gpupool's thread has blocked */
    return starts_with(name, "cuMemGetInfo") || starts_with(name, "cuDeviceGet")
               ? CUDA_ERROR_OPERATING_SYSTEM
               : CUDA_SUCCESS;
}

static CUresult change(int process, enum phase from, enum phase to)
{
    struct tenant *tenant = sim_tenant(process);
    return tenant && atomic_compare_exchange_strong(&tenant->phase, &from, to)
               ? CUDA_SUCCESS
               : CUDA_ERROR_OPERATING_SYSTEM;
}

EXPORT CUresult cuCheckpointProcessLock(int process, CUcheckpointLockArgs *arguments)
{
    (void)arguments;
    return change(process, RUNNING, LOCKED);
}

EXPORT CUresult cuCheckpointProcessCheckpoint(int process, CUcheckpointCheckpointArgs *arguments)
{
    (void)arguments;
    return change(process, LOCKED, CHECKPOINTED);
}

EXPORT CUresult cuCheckpointProcessRestore(int process, CUcheckpointRestoreArgs *arguments)
{
    (void)arguments;
    const struct tenant *tenant = sim_tenant(process);
    if (tenant && tenant->phase == CHECKPOINTED && tenant->used[0] > sim_available(0))
        return change(process, CHECKPOINTED, FAILED) ?: CUDA_ERROR_OUT_OF_MEMORY;
    return change(process, CHECKPOINTED, LOCKED);
}

EXPORT CUresult cuCheckpointProcessUnlock(int process, CUcheckpointUnlockArgs *arguments)
{
    (void)arguments;
    return change(process, LOCKED, RUNNING);
}
