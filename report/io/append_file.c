#include "report/io/append_file.h"

#include "config/path_pattern.h"
#include "report/io/descriptors.h"
#include "report/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/select.h>
#include <unistd.h>

#define CHANGED "another process has changed the file (put %p in its name)"

/* The host may have closed the descriptor, and got its number back for a file of its own. */
static bool is_open(const struct journal *journal, struct stat *now)
{
    return journal->descriptor > 0 && fstat(journal->descriptor, now) == 0 &&
           is_same_file(now, &journal->file);
}

/*
 * A host that closes the descriptor between a check and a write would get a low number back for its
 * next file, and the line with it. A number near a large limit would make the kernel's table huge.
 */
static int move_out_of_the_way(int file)
{
    long limit = MIN(sysconf(_SC_OPEN_MAX), FD_SETSIZE);
    int moved = file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, (int)(limit - limit / 16));
    if (moved < 0)
        return file;
    close(file);
    return moved;
}

static const char *open_file(struct journal *journal, const char *path, struct stat *now)
{
    /* A process that is still writing to the old file then finds it gone. */
    if (!journal->has_begun && lstat(path, now) == 0 && S_ISREG(now->st_mode))
        unlink(path);
    journal->descriptor =
        move_out_of_the_way(output_open(path, O_APPEND | (journal->has_begun ? 0 : O_TRUNC)));
    if (journal->descriptor < 0 || fstat(journal->descriptor, now) != 0)
        return errno == ENXIO ? "no process is reading the pipe" : strerror(errno);
    bool was_replaced = journal->has_begun && !is_same_file(now, &journal->file);
    if (!journal->has_begun || was_replaced)
        journal->file = *now;
    return was_replaced ? CHANGED : NULL;
}

static const char *open_by_name(struct journal *journal, struct stat *now)
{
    char *path = path_pattern_resolve(journal->pattern);
    if (!path)
        return strerror(errno);
    journal->is_inherited = descriptor_named_by(path) >= 0;
    const char *problem = journal->is_inherited ? NULL : open_file(journal, path, now);
    journal->has_begun = true;
    free(path);
    return problem;
}

/* The lines of two processes in one file would make no sense. */
static const char *prepare(struct journal *journal)
{
    struct stat now = {0};
    const char *problem =
        journal->is_inherited || is_open(journal, &now) ? NULL : open_by_name(journal, &now);
    if (problem || !S_ISREG(now.st_mode) || journal->is_inherited)
        return problem;
    return now.st_nlink == 0 || now.st_size != journal->file.st_size ? CHANGED : NULL;
}

const char *journal_write(struct journal *journal, const char *text, size_t length)
{
    int error = EBADF;
    for (int tries = 0; error == EBADF && tries < 2; tries++) {
        const char *problem = prepare(journal);
        if (problem)
            return problem;
        error = journal->is_inherited ? output_append(journal->pattern, text, length)
                                      : output_write(journal->descriptor, text, length);
    }
    journal->file.st_size += (off_t)length;
    return error ? strerror(error) : NULL;
}

void journal_close(struct journal *journal)
{
    struct stat now;
    if (is_open(journal, &now))
        close(journal->descriptor);
    journal->descriptor = 0;
}
