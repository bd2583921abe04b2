#include "base/thread.h"

#include "base/clock.h"
#include "base/sandbox.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static cpu_set_t cpus_at_load;

/* A thread inherits its mask. */
static bool start(void *(*run)(void *), void *argument, const pthread_attr_t *attributes,
                  pthread_t *joinable)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread = 0;
    bool started = pthread_create(&thread, attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (joinable)
        *joinable = thread;
    else if (started)
        pthread_detach(thread);
    return started;
}

bool thread_start_own(void *(*run)(void *), void *argument, pthread_t *joinable)
{
    return !sandbox_has_tightened() && start(run, argument, NULL, joinable);
}

void thread_remember_cpus(void)
{
    sched_getaffinity(0, sizeof cpus_at_load, &cpus_at_load);
}

/* Each of these costs a system call that a sandbox may forbid, and so is set only where needed. */
static void avoid_inheriting(pthread_attr_t *attributes)
{
    int policy = sched_getscheduler(0);
    if (policy == SCHED_FIFO || policy == SCHED_RR) {
        pthread_attr_setinheritsched(attributes, PTHREAD_EXPLICIT_SCHED);
        pthread_attr_setschedpolicy(attributes, SCHED_OTHER);
        pthread_attr_setschedparam(attributes, &(struct sched_param){0});
    }
    cpu_set_t cpus;
    if (CPU_COUNT(&cpus_at_load) > 1 && sched_getaffinity(0, sizeof cpus, &cpus) == 0 &&
        CPU_COUNT(&cpus) == 1)
        pthread_attr_setaffinity_np(attributes, sizeof cpus_at_load, &cpus_at_load);
}

/* The kernel refuses the CPUs if the process has been moved to a cpuset without them. */
bool thread_start_in_background(void *(*run)(void *))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    avoid_inheriting(&attributes);
    bool started = start(run, NULL, &attributes, NULL) || start(run, NULL, NULL, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

/* The hooks are not cancellation points. */
void thread_await(pthread_t thread)
{
    int cancellation = thread_defer_cancellation();
    pthread_join(thread, NULL);
    thread_restore_cancellation(cancellation);
}

bool thread_run_within(uint64_t timeout, void *(*run)(void *), void *argument)
{
    pthread_t thread = 0;
    if (!thread_start_own(run, argument, &thread))
        return false;
    struct timespec deadline = deadline_after(timeout);
    int cancellation = thread_defer_cancellation();
    bool has_ended = pthread_timedjoin_np(thread, NULL, &deadline) == 0;
    thread_restore_cancellation(cancellation);
    if (!has_ended)
        pthread_detach(thread);
    return has_ended;
}

/* nanosleep() is a cancellation point. */
void thread_sleep(uint64_t nanoseconds)
{
    int saved_errno = errno;
    struct timespec time = timespec_of(nanoseconds);
    syscall(SYS_nanosleep, &time, NULL);
    errno = saved_errno;
}
