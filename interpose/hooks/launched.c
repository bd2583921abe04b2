#include "interpose/hooks/launched.h"

#include "config/launched.h"
#include "interpose/driver/driver.h"
#include "interpose/state/snapshot.h"
#include "report/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern void *__dso_handle;
int __cxa_thread_atexit_impl(void (*run)(void *), void *argument, void *owner);

static long faults_at_start;
static char fault_mark[PATH_MAX];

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

static void explain_silence(void *unused)
{
    (void)unused;
    if (!is_launched() || !snapshot_has_no_allocation())
        return;
    const char *name = program_invocation_short_name;
    if (page_faults_of_children() != faults_at_start)
        log_line(VERBOSITY_STATS,
                 "%s started other processes, which report for themselves; if none has, "
                 "`gpupool compare` says why",
                 name);
    else if (driver_bind_if_loaded())
        log_warning("%s loaded CUDA, but made no CUDA allocation that gpupool saw", name);
    else
        log_warning("%s made no CUDA allocation: it never loaded the driver", name);
}

/* A thread's destructors run before the exit handlers, in which many programs close stderr. */
void launched_watch(void)
{
    snprintf(fault_mark, sizeof fault_mark, "%s", secure_getenv(FAULT_MARK_VARIABLE) ?: "");
    if (!is_launched())
        return;
    faults_at_start = page_faults_of_children();
    __cxa_thread_atexit_impl(explain_silence, NULL, &__dso_handle);
}

void launched_mark_fault(void)
{
    int error = errno;
    if (*fault_mark)
        mknod(fault_mark, S_IFREG | S_IRUSR, 0);
    errno = error;
}
