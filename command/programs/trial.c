#include "command/programs/trial.h"

#include "base/clock.h"
#include "command/common/command.h"
#include "command/common/scratch.h"
#include "command/launch/child.h"
#include "command/launch/preload.h"
#include "command/launch/program.h"
#include "config/launched.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define INPUT_LIMIT ((size_t)1 << 30)
enum { INPUT_TIMEOUT_MS = 1000, ERRORS_SHOWN = 2000 };

const char *run_mode_name(enum run_mode mode)
{
    static const char *const names[] = {"to warm up and count", "without the pool", "with the pool",
                                        "with the pool and GPUPOOL_FILL=zero"};
    return names[mode];
}

struct path trial_path(const struct trials *trials, enum run_mode mode, unsigned number,
                       const char *suffix)
{
    static const char *const names[] = {"counted", "stock", "pooled", "zeroed"};
    struct path path;
    snprintf(path.chars, sizeof path.chars, "%s/%s-%u.%s", trials->folder, names[mode], number + 1,
             suffix);
    return path;
}

/* Whether a pipe will have data cannot be known, and a CI runner may leave one open for ever. */
static int open_input(void)
{
    struct stat status;
    bool is_open = fstat(STDIN_FILENO, &status) == 0;
    if (is_open && S_ISREG(status.st_mode))
        return STDIN_FILENO;
    if (is_open && !S_ISCHR(status.st_mode)) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, INPUT_TIMEOUT_MS) > 0) {
            FILE *copy = scratch_copy(stdin, "standard input", INPUT_LIMIT);
            return copy ? fileno(copy) : -1;
        }
        log_to_stderr("nothing came on standard input within a second, so the runs get none");
    }
    return open("/dev/null", O_RDONLY);
}

bool trials_begin(struct trials *trials, const struct arguments *arguments)
{
    trials->command = arguments->operands;
    trials->files = arguments->files;
    trials->input = open_input();
    if (trials->input < 0 || !scratch_make_folder(trials->folder))
        return false;
    trials->input_start = lseek(trials->input, 0, SEEK_CUR);
    child_relay_signals();
    return true;
}

void trials_end(const struct trials *trials, bool keep_files)
{
    if (!keep_files)
        scratch_remove_folder(trials->folder);
    if (child_interruption())
        child_end_by_signal(child_interruption());
}

static void ask_for_reports(const char *folder)
{
    char pattern[2 * sizeof(struct path)];
    char *end = pattern;
    for (const char *at = folder; *at; at++)
        end = *at == '%' ? stpcpy(end, "%%") : mempcpy(end, at, 1);
    stpcpy(end, "/%h.%p");
    mkdir(folder, S_IRWXU);
    setenv(CALL_TIMES_VARIABLE, pattern, true);
    unsetenv("GPUPOOL_EXITCODE");
}

static bool redirect(int file, int to)
{
    return file >= 0 && dup2(file, to) >= 0 && (file == to || close(file) == 0);
}

static int create(struct path path)
{
    return open(path.chars, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
}

/* Runs in the child. The parent's LD_PRELOAD has the library. */
static int become_program(const struct trials *trials, enum run_mode mode, unsigned number)
{
    if (mode == STOCK)
        preload_remove();
    else
        ask_for_reports(trial_path(trials, mode, number, "reports").chars);
    if (mode == COUNTED)
        setenv("GPUPOOL_POOLING", "off", true);
    if (mode == ZEROED)
        setenv("GPUPOOL_FILL", "zero", true);
    lseek(trials->input, trials->input_start, SEEK_SET);
    if (redirect(trials->input, STDIN_FILENO) &&
        redirect(create(trial_path(trials, mode, number, "out")), STDOUT_FILENO) &&
        redirect(create(trial_path(trials, mode, number, "err")), STDERR_FILENO))
        return program_exec(trials->command);
    log_to_stderr("cannot write in %s: %s", trials->folder, strerror(errno));
    return EXIT_CANNOT_RUN;
}

void trial_show_errors(const struct trials *trials, enum run_mode mode, unsigned number)
{
    FILE *file = fopen(trial_path(trials, mode, number, "err").chars, "re");
    if (!file)
        return;
    char line[ERRORS_SHOWN];
    if (fseek(file, -ERRORS_SHOWN, SEEK_END) == 0 && fgets(line, sizeof line, file))
        log_to_stderr("| ...");
    while (fgets(line, sizeof line, file))
        log_to_stderr("| %.*s", (int)strcspn(line, "\n"), line);
    fclose(file);
}

double trial_run(struct trials *trials, enum run_mode mode, unsigned number)
{
    struct path outcomes = trial_path(trials, mode, number, "outcomes");
    if (!outcome_file_create(outcomes.chars))
        return -1;
    uint64_t start = clock_nanoseconds();
    pid_t child = child_fork();
    if (child == 0)
        _exit(become_program(trials, mode, number));
    if (child < 0)
        return -1;
    /* Looking takes time, and only the counted run is not timed. */
    int status = child_await(child, mode == COUNTED ? &trials->lost : NULL);
    double seconds = (double)(clock_nanoseconds() - start) / (double)SECOND;
    if (child_interruption() || !scratch_has_space(trials->folder))
        return -1;
    if (status == 0 && (mode == COUNTED || mode == POOLED) && trials->unmeasured.gap_count == 0)
        trials->unmeasured = outcome_file_read(outcomes.chars);
    if (status == 0)
        return seconds;
    trial_show_errors(trials, mode, number);
    log_to_stderr("the run %s failed with %s %d%s",
                  mode == COUNTED ? "to warm up, with nothing pooled," : run_mode_name(mode),
                  WIFEXITED(status) ? "status" : "signal",
                  WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                  mode == ZEROED ? "" : ", so nothing is compared");
    return -1;
}
