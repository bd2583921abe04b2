/*
 * A child that calls exec() always sends SIGCHLD, and wait() finds it. So the tool is the child of
 * a minder, a process that never calls exec() and ends with no signal. As after vfork(), the minder
 * borrows the calling thread's memory while that thread waits, and no fork handler runs.
 */
#include "report/symbols/tool.h"

#include "base/clock.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* glibc's other name for clone(). A sanitizer in the host would take clone() for a fork. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

/* The number is the same on both architectures, and older headers lack it. */
enum { CLOSE_RANGE = 436 };
enum { MINDER_STACK_SIZE = 256 << 10, CLOSED_ONE_BY_ONE = 65536, POLL_PERIOD = 2 * MILLISECOND };

struct context_call {
    char *const *arguments;
    char *environment[3];
    int output, seconds;
    pid_t host;
};

static char *variable_starting(const char *start)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, start, strlen(start)) == 0)
            return *variable;
    return NULL;
}

/* Only what finds the tool and its libraries: no preload, setting, language or symbol server. */
static void choose_environment(struct context_call *request)
{
    char *path = variable_starting("PATH=");
    request->environment[0] = path;
    request->environment[path ? 1 : 0] = variable_starting("LD_LIBRARY_PATH=");
}

/* A copy of a pipe's end would keep its reader waiting after the host had closed the original. */
static void keep_only_output(int output)
{
    syscall(SYS_dup3, output, STDOUT_FILENO, 0);
    syscall(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0);
    if (syscall(CLOSE_RANGE, STDERR_FILENO + 1, ~0U, 0) != 0) {
        long limit = sysconf(_SC_OPEN_MAX);
        for (long number = STDERR_FILENO + 1; number < MIN(limit, CLOSED_ONE_BY_ONE); number++)
            syscall(SYS_close, number);
    }
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number += STDERR_FILENO) {
        syscall(SYS_close, number);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
}

/*
 * Counts polls, so that a job that was suspended has not timed out when it resumes. If the host
 * ignores SIGCHLD then so does the minder, and the tool's end shows as an error from waitpid().
 */
static bool ends_in_time(pid_t tool, const struct context_call *request)
{
    for (int polls = request->seconds * (SECOND / POLL_PERIOD); polls > 0; polls--) {
        if (waitpid(tool, NULL, WNOHANG) != 0)
            return true;
        if (getppid() != request->host)
            return false;
        thread_sleep(POLL_PERIOD);
    }
    return false;
}

/* The minder's exit status is an error number. */
static int mind_tool(void *data)
{
    const struct context_call *request = data;
    keep_only_output(request->output);
    pid_t tool = 0;
    int error = posix_spawnp(&tool, request->arguments[0], NULL, NULL, request->arguments,
                             request->environment);
    if (error || ends_in_time(tool, request))
        return error;
    kill(tool, SIGKILL);
    waitpid(tool, NULL, 0);
    return ETIMEDOUT;
}

static int run_minder(struct context_call *request)
{
    _Alignas(16) char stack[MINDER_STACK_SIZE];
    int status = 0;
    pid_t minder = __clone(mind_tool, stack + sizeof stack, CLONE_VM | CLONE_VFORK, request);
    if (minder < 0 || TEMP_FAILURE_RETRY(waitpid(minder, &status, __WALL)) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

static char *read_whole(int file)
{
    struct stat status;
    char *text = fstat(file, &status) == 0 ? calloc((size_t)status.st_size + 1, 1) : NULL;
    if (text && pread(file, text, (size_t)status.st_size, 0) < 0) {
        free(text);
        return NULL;
    }
    return text;
}

/* The output goes to a file in memory, which cannot fill up or break as a pipe can. */
char *tool_run(char *const *arguments, int seconds)
{
    /* A set-user-ID program must not run what its caller's PATH names. */
    if (getauxval(AT_SECURE)) {
        errno = EPERM;
        return NULL;
    }
    struct context_call request = {arguments, .output = memfd_create("gpupool", MFD_CLOEXEC),
                                   .seconds = seconds, .host = getpid()};
    if (request.output < 0)
        return NULL;
    choose_environment(&request);
    int error = run_minder(&request);
    char *text = error ? NULL : read_whole(request.output);
    error = error ?: errno;
    close(request.output);
    errno = error;
    return text;
}
