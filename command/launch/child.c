#include "command/launch/child.h"

#include "command/common/command.h"
#include "command/launch/program.h"
#include "command/launch/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCH_PAUSE_MS = 20 };

static volatile sig_atomic_t running, interruption;
static pid_t parent;
static sighandler_t earlier_sigchld;

/* A second SIGINT would interrupt the clean-up that the first has started. */
static bool has_reached_child(int number)
{
    return witness_has_seen(number) && getpgid(running) == getpgrp();
}

static void relay(int number)
{
    interruption = number;
    if (getpid() != parent) /* a child, before its exec */
        child_end_by_signal(number);
    int error = errno;
    if (running && !has_reached_child(number))
        kill(running, number);
    errno = error;
}

static void relay_unless_ignored(int number)
{
    struct sigaction action = {.sa_handler = relay, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    struct sigaction old;
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void child_relay_signals(void)
{
    static const int endings[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGABRT, SIGXCPU};
    parent = getpid();
    witness_start();
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        relay_unless_ignored(endings[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        relay_unless_ignored(number);
    earlier_sigchld = signal(SIGCHLD, SIG_DFL);
}

int child_interruption(void)
{
    return interruption;
}

pid_t child_fork(void)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, earlier_sigchld);
    }
    if (child < 0)
        log_to_stderr("cannot start a process: %s", strerror(errno));
    return child;
}

int child_await(pid_t child, struct lost_preload *lost)
{
    int status = 0;
    running = child;
    if (interruption)
        kill(child, interruption);
    while (waitpid(child, &status, lost ? WNOHANG : 0) == 0) {
        lost_preload_look_for(lost, child);
        poll(NULL, 0, WATCH_PAUSE_MS);
    }
    running = 0;
    return status;
}

void child_end_by_signal(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    raise(number); /* in a handler, it takes effect on the return */
}

int child_run(char **command, struct lost_preload *lost)
{
    child_relay_signals();
    pid_t child = child_fork();
    if (child == 0)
        _exit(program_launch(command));
    return child > 0 ? child_await(child, lost) : W_EXITCODE(EXIT_CANNOT_RUN, 0);
}

int child_pass_on(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    child_end_by_signal(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
