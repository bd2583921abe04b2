#include "command/programs/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct stamps outputs_stamp(const struct trials *trials)
{
    struct stamps stamps = {0};
    struct stat status;
    for (size_t i = 0; trials->files[i]; i++)
        if (stat(trials->files[i], &status) == 0)
            stamps.of[i] = status.st_ctim;
    return stamps;
}

struct path outputs_path(const struct trials *trials, size_t output, enum run_mode mode,
                         unsigned run)
{
    char suffix[32] = "out";
    if (output > 0)
        snprintf(suffix, sizeof suffix, "file%zu", output);
    return trial_path(trials, mode, run, suffix);
}

/* Returns NULL, or what is wrong. A file left from an earlier run would pass for the same. */
static const char *check_written(int file, struct timespec before)
{
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    bool is_old =
        status.st_ctim.tv_sec == before.tv_sec && status.st_ctim.tv_nsec == before.tv_nsec;
    return is_old ? "the run did not write it" : NULL;
}

static bool copy_to(int file, const char *path)
{
    int copy = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    ssize_t length = copy < 0 ? -1 : 1;
    while (length > 0)
        length = sendfile(copy, file, NULL, INT_MAX);
    bool copied = (copy < 0 || close(copy) == 0) && length == 0;
    if (!copied)
        log_to_stderr("cannot write %s (set TMPDIR): %s", path, strerror(errno));
    return copied;
}

bool outputs_collect(const struct trials *trials, const struct stamps *before, enum run_mode mode,
                     unsigned run)
{
    bool collected = true;
    for (size_t i = 0; collected && trials->files[i]; i++) {
        int file = open(trials->files[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        const char *problem = check_written(file, before->of[i]);
        if (problem)
            log_to_stderr("cannot compare %s after the run %s: %s", trials->files[i],
                          run_mode_name(mode), problem);
        collected = !problem && copy_to(file, outputs_path(trials, i + 1, mode, run).chars);
        if (file >= 0)
            close(file);
    }
    return collected;
}

static bool open_copies(const struct trials *trials, size_t output, enum run_mode mode,
                        unsigned runs, FILE **files)
{
    for (unsigned run = 0; run < runs; run++) {
        struct path path = outputs_path(trials, output, mode, run);
        files[run] = fopen(path.chars, "re");
        if (!files[run]) {
            log_to_stderr("cannot read %s: %s", path.chars, strerror(errno));
            return false;
        }
    }
    return true;
}

bool outputs_judge(const struct trials *trials, size_t output, unsigned stock_runs,
                   enum run_mode mode, unsigned runs, struct judgement *judgement)
{
    FILE *files[2 * RUN_LIMIT + 1] = {0};
    struct copies copies = {.stock = files,
                            .pooled = files + stock_runs,
                            .stock_count = stock_runs,
                            .pooled_count = runs};
    bool opened = open_copies(trials, output, STOCK, stock_runs, copies.stock) &&
                  open_copies(trials, output, mode, runs, copies.pooled);
    if (opened)
        *judgement = judge(&copies);
    for (FILE **file = files; *file; file++)
        fclose(*file);
    return opened;
}
