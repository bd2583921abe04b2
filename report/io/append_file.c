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
static bool is_open(const struct append_file *appended, struct stat *now)
{
    return appended->descriptor > 0 && fstat(appended->descriptor, now) == 0 &&
           is_same_file(now, &appended->file);
}

/*
 * A host that closes the descriptor between a check and a write would get a low number back for its
 * next file, and the line with it. A number near a large limit would make the kernel's table huge.
 */
static int move_to_high_number(int file)
{
    long limit = MIN(sysconf(_SC_OPEN_MAX), FD_SETSIZE);
    int moved = file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, (int)(limit - limit / 16));
    if (moved < 0)
        return file;
    close(file);
    return moved;
}

static const char *open_file(struct append_file *appended, const char *path, struct stat *now)
{
    /* A process that is still writing to the old file then finds it gone. */
    if (!appended->has_begun && lstat(path, now) == 0 && S_ISREG(now->st_mode))
        unlink(path);
    appended->descriptor =
        move_to_high_number(output_open(path, O_APPEND | (appended->has_begun ? 0 : O_TRUNC)));
    if (appended->descriptor < 0 || fstat(appended->descriptor, now) != 0)
        return errno == ENXIO ? "no process is reading the pipe" : strerror(errno);
    bool was_replaced = appended->has_begun && !is_same_file(now, &appended->file);
    if (!appended->has_begun || was_replaced)
        appended->file = *now;
    return was_replaced ? CHANGED : NULL;
}

static const char *open_by_name(struct append_file *appended, struct stat *now)
{
    char *path = path_pattern_resolve(appended->pattern);
    if (!path)
        return strerror(errno);
    appended->is_inherited = descriptor_named_by(path) >= 0;
    const char *problem = appended->is_inherited ? NULL : open_file(appended, path, now);
    appended->has_begun = true;
    free(path);
    return problem;
}

/* The lines of two processes in one file would make no sense. */
static const char *prepare(struct append_file *appended)
{
    struct stat now = {0};
    const char *problem =
        appended->is_inherited || is_open(appended, &now) ? NULL : open_by_name(appended, &now);
    if (problem || !S_ISREG(now.st_mode) || appended->is_inherited)
        return problem;
    return now.st_nlink == 0 || now.st_size != appended->file.st_size ? CHANGED : NULL;
}

const char *append_file_write(struct append_file *appended, const char *text, size_t length)
{
    int error = EBADF;
    for (int tries = 0; error == EBADF && tries < 2; tries++) {
        const char *problem = prepare(appended);
        if (problem)
            return problem;
        error = appended->is_inherited ? output_append(appended->pattern, text, length)
                                       : output_write(appended->descriptor, text, length);
    }
    appended->file.st_size += (off_t)length;
    return error ? strerror(error) : NULL;
}

void append_file_close(struct append_file *appended)
{
    struct stat now;
    if (is_open(appended, &now))
        close(appended->descriptor);
    appended->descriptor = 0;
}
