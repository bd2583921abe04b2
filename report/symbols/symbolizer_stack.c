/*
 * The demangler needs more stack than the host may have given a thread. And the child of a fork
 * must not inherit tables that are half read.
 */
#include "report/symbols/symbolizer_stack.h"

#include "base/thread.h"
#include "base/timeouts.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <ucontext.h>

enum { NO_FORK, FORKING, FORK_IS_STUCK };
enum { STACK_SIZE = 2 << 20 };

/* Checks for errors, because a signal handler may call exit() on top of its owner. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static atomic_int fork_state;
static _Atomic pthread_t user; /* of the stack, or 0 */
static _Thread_local bool locked_for_fork;

static struct job {
    void (*work)(void *);
    void *data;
} job;

static int lock_within(uint64_t timeout)
{
    struct timespec deadline = deadline_after(timeout);
    return pthread_mutex_timedlock(&lock, &deadline);
}

/* Another fork handler may be waiting for a lock that this thread's caller holds. */
static bool lock_unless_fork_is_stuck(void)
{
    while (fork_state != FORK_IS_STUCK) {
        int error = lock_within(STUCK_FORK_TIMEOUT);
        if (error != ETIMEDOUT)
            return error == 0;
        atomic_compare_exchange_strong(&fork_state, &(int){FORKING}, FORK_IS_STUCK);
    }
    return false;
}

static void do_job(void)
{
    user = pthread_self();
    job.work(job.data);
    user = 0;
}

static bool run_locked(void (*work)(void *), void *data)
{
    static char stack[STACK_SIZE];
    static ucontext_t here;
    static ucontext_t there;
    if (!lock_unless_fork_is_stuck())
        return false;
    job = (struct job){.work = work, .data = data};
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    /* The host's handlers may expect to be on a stack that they know. */
    sigfillset(&there.uc_sigmask);
    makecontext(&there, do_job, 0);
    swapcontext(&here, &there);
    pthread_mutex_unlock(&lock);
    return true;
}

/* Reading files has cancellation points, and a cancelled thread would keep the lock. */
bool symbolizer_stack_run(void (*work)(void *), void *data)
{
    if (symbolizer_stack_is_used_by(pthread_self())) {
        work(data);
        return true;
    }
    int saved_errno = errno;
    int cancellation = thread_defer_cancellation();
    bool has_run = run_locked(work, data);
    thread_restore_cancellation(cancellation);
    errno = saved_errno;
    return has_run;
}

bool symbolizer_stack_is_used_by(pthread_t thread)
{
    return pthread_equal(user, thread);
}

static void before_fork(void)
{
    locked_for_fork = lock_within(SYMBOLIZER_FORK_TIMEOUT) == 0;
    if (locked_for_fork)
        fork_state = FORKING;
}

static void in_parent(void)
{
    if (!locked_for_fork)
        return;
    fork_state = NO_FORK;
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    fork_state = NO_FORK;
    lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

void symbolizer_stack_prepare_for_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}
