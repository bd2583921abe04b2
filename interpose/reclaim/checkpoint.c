#include "interpose/reclaim/checkpoint.h"

#include "interpose/reclaim/cache.h"
#include "interpose/reclaim/neighbours.h"
#include "interpose/reclaim/reclaimer.h"

#include <unistd.h>

/*
 * A checkpoint would copy the cache to the host. Once that is empty, the reclaimer ends and leaves
 * the registry, and the driver's lock holds back every free that could fill it again.
 */
CUresult checkpoint_lock(int process, CUcheckpointLockArgs *arguments)
{
    if (process == getpid() && !driver_is_in_callback()) {
        /* Without a time limit, the lock itself waits for every kernel. */
        bool may_wait = !arguments || arguments->timeoutMs == 0;
        cache_empty(RELEASE_FOR_CHECKPOINT, NULL, may_wait ? EVERY_KIND : NO_KIND);
        reclaimer_stop();
    }
    return driver.cuCheckpointProcessLock(process, arguments);
}

/* A restore that has run out of memory cannot be repeated, and it may move to any GPU in sight. */
CUresult checkpoint_restore(int process, CUcheckpointRestoreArgs *arguments)
{
    if (process != getpid() && !driver_is_in_callback())
        cache_empty(RELEASE_FOR_RESTORE, NULL, NO_KIND);
    neighbours_ask_and_wait(EVERY_GPU, process); /* whose reclaimer the lock may be holding back */
    return driver.cuCheckpointProcessRestore(process, arguments);
}
