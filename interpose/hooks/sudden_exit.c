/* Forked workers end with _exit(), which runs no handler that could report on them. */
#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/allocator/exiting.h"
#include "interpose/driver/cuda_api.h"
#include "interpose/loader/loader.h"
#include "interpose/state/snapshot.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void (*next_exit)(int);

/* Looked up ahead, because _exit() must stay safe in a signal handler. */
__attribute__((constructor)) static void find_next_exit(void)
{
    next_exit = dlsym_after_gpupool("_exit");
}

WITHOUT_LOCK static void *write_profile(void *unused)
{
    snapshot_profile_at_exit();
    return unused;
}

WITHOUT_LOCK static void *check_and_report(void *unused)
{
    exiting_begin();
    snapshot_report(true);
    return unused;
}

/* A watchdog calls this just when the process is stuck, so the exit must not depend on any lock. */
EXPORT void _exit(int status)
{
    /* A process that gives up was cut short, and its report would pass for that of a whole run. */
    bool is_awaited = status == 0 && outcome_is_awaited();
    if ((is_awaited || (profile_is_on() && profile_has_begun())) && !unwind_finds_signal())
        thread_run_within(SUDDEN_EXIT_TIMEOUT, is_awaited ? check_and_report : write_profile, NULL);
    if (next_exit)
        next_exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
