#include "command/records/presenter.h"

#include "command/common/command.h"
#include "command/common/scratch.h"
#include "command/records/job_files.h"
#include "command/records/salvage.h"
#include "report/record/shared_record.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The signal that ends a launcher has usually reached its workers, which take a moment to die. */
enum { PAUSE_MS = 50, LAST_PROCESSES_MS = 2000 };

static void count(const struct profile *profile, void *total)
{
    (void)profile;
    ++*(size_t *)total;
}

static void replace_with_null(int descriptor)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0 && null != descriptor) {
        dup2(null, descriptor);
        close(null);
    }
}

/* A scheduler signals every process of a job, and this one has its work to do just then. */
static void detach(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    replace_with_null(STDIN_FILENO);
}

/*
 * Whoever reads the command's output from a pipe waits for every process that could write to it.
 * The descriptors that are not closed on exec are those that the command inherited.
 */
static void release_inherited_descriptors(void)
{
    struct stat status;
    for (int number = STDOUT_FILENO; number <= STDERR_FILENO; number++)
        if (fstat(number, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
            replace_with_null(number);
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0)
            close(number);
    }
    if (folder)
        closedir(folder);
}

/* Returns whether some of the job's processes are still running. */
static bool present_until_the_end(int command)
{
    size_t salvaged = 0;
    while (poll(&(struct pollfd){.fd = command, .events = POLLIN}, 1, PAUSE_MS) == 0)
        salvage_job(count, &salvaged);
    size_t running = salvage_job(count, &salvaged);
    for (int waited = 0; running > 0 && waited < LAST_PROCESSES_MS; waited += PAUSE_MS) {
        poll(NULL, 0, PAUSE_MS);
        running = salvage_job(count, &salvaged);
    }
    /* A program that exits without having allocated says so itself. */
    bool has_exited = false;
    if (read(command, &has_exited, 1) != 1)
        has_exited = false;
    if (job_files_finish() + salvaged + running == 0 && !has_exited)
        log_warning("there is no profile: no process has left a record of CUDA allocations");
    if (running > 0)
        log_warning("%s of the job %s still running; the profile of each is written when it ends",
                    running == 1 ? "a process" : "some processes", running == 1 ? "is" : "are");
    return running > 0;
}

static void end_job(int job, const char *scratch)
{
    shared_record_end_job(job);
    if (scratch)
        scratch_remove_folder(scratch);
}

static _Noreturn void present(int command, int job, const char *scratch)
{
    detach();
    bool is_running = present_until_the_end(command);
    if (!is_running)
        end_job(job, scratch);
    release_inherited_descriptors();
    close(command);
    if (is_running) {
        while (salvage_job(NULL, NULL) > 0)
            poll(NULL, 0, PAUSE_MS);
        job_files_finish();
        end_job(job, scratch);
    }
    _exit(EXIT_SUCCESS);
}

int presenter_start(const char *scratch)
{
    int ends[2];
    int job = shared_record_begin_job();
    pid_t process = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (process < 0) {
        log_to_stderr("cannot start a process: %s", strerror(errno));
        end_job(job, scratch);
        return -1;
    }
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0)
        present(ends[1], job, scratch);
    if (job >= 0)
        close(job);
    return ends[0];
}

/* The signal that ended the program may come again at once. A later one ends the wait. */
void presenter_await(int presenter, bool has_exited)
{
    uint64_t patient_until = clock_nanoseconds() + SECOND;
    send(presenter, &has_exited, 1, MSG_NOSIGNAL);
    while (poll(&(struct pollfd){.fd = presenter, .events = POLLIN}, 1, -1) < 0 && errno == EINTR &&
           clock_nanoseconds() < patient_until) {
    }
    close(presenter);
}
