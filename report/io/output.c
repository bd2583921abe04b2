#include "report/io/output.h"

#include "config/path_pattern.h"
#include "report/io/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe keeps a write in one piece only up to PIPE_BUF bytes. */
static size_t whole_lines_for_a_pipe(const char *text, size_t length)
{
    const char *last = length > PIPE_BUF ? memrchr(text, '\n', PIPE_BUF) : NULL;
    return last ? (size_t)(last + 1 - text) : length;
}

static int write_all(int file, const char *text, size_t length)
{
    struct stat status;
    bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    while (length > 0) {
        ssize_t written =
            write(file, text, is_regular ? length : whole_lines_for_a_pipe(text, length));
        if (written > 0) {
            text += written;
            length -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            return written == 0 ? EIO : errno;
        }
    }
    return 0;
}

/* A closed pipe or a file size limit would otherwise kill the host. */
int output_write(int file, const char *text, size_t length)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);

    int error = write_all(file, text, length);
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void output_to_stderr(const char *text, size_t length)
{
    if (descriptor_is_original(STDERR_FILENO))
        output_write(STDERR_FILENO, text, length);
}

/* On a standard descriptor that the host has closed, the file would get what the host prints. */
static int move_past_standard(int file)
{
    if (file < 0 || file > STDERR_FILENO)
        return file;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(file);
    return moved;
}

int output_open(const char *path, int flags)
{
    /* Opening a FIFO that has no reader must fail rather than wait. */
    int file = move_past_standard(
        open(path, flags | O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666));
    if (file >= 0)
        fcntl(file, F_SETFL, flags & O_APPEND);
    return file;
}

/* Opened each time: a descriptor kept open could be closed and reused by the host. */
static int write_file(const char *path, int flags, const char *text, size_t length)
{
    if (!descriptor_is_original(descriptor_named_by(path)))
        return EBADF;
    int file = output_open(path, flags);
    if (file < 0)
        return errno;
    int error = output_write(file, text, length);
    return close(file) != 0 && !error ? errno : error;
}

int output_append(const char *pattern, const char *text, size_t length)
{
    char *path = path_pattern_resolve(pattern);
    int error = path ? write_file(path, O_APPEND, text, length) : errno;
    free(path);
    return error;
}

int output_replace(const char *path, const char *text, size_t length)
{
    /* /dev/stdout holds the host's text too. */
    if (descriptor_named_by(path) >= 0)
        return write_file(path, O_APPEND, text, length);
    /* A link, a device or a pipe must stay what it is. */
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_file(path, O_TRUNC, text, length);

    char *temporary = NULL;
    if (asprintf(&temporary, "%s" UNFINISHED_FORMAT, path, getpid()) < 0)
        return ENOMEM;
    int error = write_file(temporary, O_TRUNC | O_NOFOLLOW, text, length);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    free(temporary);
    return error;
}

int output_compose(const char *path, void (*compose)(FILE *stream, const void *data),
                   const void *data)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return ENOMEM;
    compose(stream, data);
    bool failed = ferror(stream);
    failed |= fclose(stream) != 0 || !text;
    int error = failed ? ENOMEM : output_replace(path, text, length);
    free(text);
    return error;
}
