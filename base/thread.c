#include "base/thread.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A thread inherits its mask. */
bool thread_start_own(void *(*run)(void *), void *argument, pthread_t *joinable)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread = 0;
    bool started = pthread_create(&thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (joinable)
        *joinable = thread;
    else if (started)
        pthread_detach(thread);
    return started;
}

/* The hooks are not cancellation points. */
void thread_await(pthread_t thread)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

bool thread_run_within(int seconds, void *(*run)(void *), void *argument)
{
    pthread_t thread = 0;
    if (!thread_start_own(run, argument, &thread))
        return false;
    int cancel_state = 0;
    struct timespec deadline = deadline_in(seconds);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool has_ended = pthread_timedjoin_np(thread, NULL, &deadline) == 0;
    pthread_setcancelstate(cancel_state, NULL);
    if (!has_ended)
        pthread_detach(thread);
    return has_ended;
}

/* nanosleep() is a cancellation point. */
void thread_sleep(long nanoseconds)
{
    int saved_errno = errno;
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = nanoseconds}, NULL);
    errno = saved_errno;
}
