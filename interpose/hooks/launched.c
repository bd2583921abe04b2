/* `gpupool run` is gone once its program starts, so the library says if no allocation came. */
#include "config/launched.h"
#include "interpose/hooks/bind.h"
#include "interpose/state/snapshot.h"
#include "report/io/log.h"
#include "report/record/outcome.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

extern void *__dso_handle;
int __cxa_thread_atexit_impl(void (*run)(void *), void *argument, void *owner);

static long faults_at_start;

static bool is_launched(void)
{
    const char *id = secure_getenv(LAUNCHED_VARIABLE);
    return id && strtol(id, NULL, 10) == getpid();
}

/* Every process has some. The count goes on across an exec. */
static long page_faults_of_children(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_CHILDREN, &usage) == 0 ? usage.ru_minflt : 0;
}

WITHOUT_LOCK static void explain_silence(void *unused)
{
    (void)unused;
    if (!is_launched() || outcome_gaps || !snapshot_has_no_allocation())
        return;
    const char *name = program_invocation_short_name;
    if (page_faults_of_children() != faults_at_start)
        log_line(VERBOSITY_STATS,
                 "%s started other processes, which report for themselves; if none has, "
                 "`gpupool compare` says why",
                 name);
    else if (bind_if_loaded())
        log_warning("%s loaded CUDA, but made no CUDA allocation that gpupool saw", name);
    else
        log_warning("%s made no CUDA allocation: it never loaded the driver", name);
}

/* A thread's destructors run before the exit handlers, in which many programs close stderr. */
__attribute__((constructor)) static void watch(void)
{
    if (!is_launched())
        return;
    faults_at_start = page_faults_of_children();
    __cxa_thread_atexit_impl(explain_silence, NULL, &__dso_handle);
}
