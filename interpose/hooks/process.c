#include "interpose/hooks/process.h"

#include "base/sandbox.h"
#include "base/thread.h"
#include "config/path_pattern.h"
#include "interpose/allocator/exiting.h"
#include "interpose/hooks/on_demand.h"
#include "interpose/reclaim/reclaimer.h"
#include "interpose/state/forks.h"
#include "interpose/state/lifetime.h"
#include "interpose/state/recorder.h"
#include "interpose/state/snapshot.h"
#include "report/call_timer.h"
#include "report/incident.h"
#include "report/io/descriptors.h"
#include "report/io/log.h"
#include "report/record/identity.h"
#include "report/record/outcome.h"
#include "report/record/profile.h"
#include "report/record/trace.h"
#include "report/suppress.h"
#include "report/symbols/framework.h"
#include "report/symbols/symbolizer_stack.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* A set-user-ID program must not write where its caller's environment says. */
static char *const *environment(void)
{
    return getauxval(AT_SECURE) ? NULL : environ;
}

WITHOUT_LOCK static void first_use(void)
{
    atexit(exiting_begin);
    on_demand_start_answering();
    recorder_start();
}

/* Calls no driver function and frees no block: the driver is gone, and threads may still run. */
WITHOUT_LOCK static void report_at_exit(int status, void *unused)
{
    (void)unused;
    if (!driver_is_bound)
        return;
    process_entry_leave();
    trace_flush_others(true);
    bool has_failed = snapshot_report(true);
    /* glibc lets a handler call exit(): the other handlers still run, and streams are flushed. */
    if (has_failed && settings.exit_code && (status & 0xff) == 0)
        exit((int)settings.exit_code); // NOLINT(cert-env32-c)
}

UNANALYSED static void in_child(void)
{
    reclaimer_watch_main_thread();
    /* Writing to the state would copy its pages, in every fork of a process that has no CUDA. */
    if (!driver_is_bound)
        return;
    on_demand_disown();
    process_entry_detach_from_parent();
    state_reset(context_first() != NULL);
    incidents_forget();
    snapshot_reset();
    trace_reset();
    outcome_reset();
}

static void start(void)
{
    lifetime_on_first_use = first_use;
    path_pattern_remember_directory();
    pthread_atfork(reclaimer_prepare_for_fork, NULL, in_child);
    forks_watch();
    thread_remember_cpus();
    reclaimer_watch_main_thread();
    symbolizer_stack_prepare_for_forks();
    /* Unlike atexit(), not tied to this library: it runs after every library's destructors. */
    on_exit(report_at_exit, NULL);

    options_read(&settings, environment(), NULL);
    descriptors_remember();
    if (settings.help)
        options_print_help(log_to_stderr);
    outcome_open();
    call_timer_configure();
    identity_remember_parent();
}

/* Another library's constructor may use CUDA before ours has run. */
__attribute__((constructor)) static void start_once(void)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start);
}

void process_configure(const struct interpreter *python)
{
    start_once();
    state_prepare();
    sandbox_remember();
    options_read(&settings, environment(), NULL);
    descriptors_remember();

    /* Once more for the warnings, now that it is known where they go. */
    static struct options again;
    options_read(&again, environment(), log_warning);
    suppress_configure();
    profile_configure();
    stack_configure(python);
    framework_presumed(); /* which may have been unloaded by the time of the report */
    on_demand_listen();
}

bool process_wants_profile(void)
{
    static struct options now;
    options_read(&now, environment(), NULL);
    return now.profile[0] != '\0';
}
