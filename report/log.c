#include "report/log.h"

#include "config/path_pattern.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Lines are built on the stack of a thread that the host may have made small. */
enum { LINE_LIMIT = 1024 };

struct line {
    char text[LINE_LIMIT];
    size_t length;
};

static const struct options *settings;
static char start_directory[PATH_MAX];
static atomic_bool file_failed;

void log_remember_directory(void)
{
    if (!getcwd(start_directory, sizeof start_directory))
        start_directory[0] = '\0';
}

void log_configure(const struct options *options)
{
    settings = options;
}

__attribute__((format(printf, 2, 0))) static void compose(struct line *line, const char *format,
                                                          va_list arguments)
{
    char *body = stpcpy(line->text, "gpupool: ");
    vsnprintf(body, (size_t)(line->text + LINE_LIMIT - body), format, arguments);
    /* Quoted text from the user must not start a new line or steer a terminal. */
    for (; *body; body++)
        if ((unsigned char)*body < ' ')
            *body = '?';
    *body++ = '\n';
    line->length = (size_t)(body - line->text);
}

/* Returns an errno value. A closed pipe or a file size limit would otherwise kill the host. */
static int write_line(int file, const struct line *line)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);

    int error = 0;
    for (size_t done = 0; done < line->length && !error;) {
        ssize_t written = write(file, line->text + done, line->length - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            error = written == 0 ? EIO : errno;
    }
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* Opened for each line: a descriptor kept open could be closed and reused by the host. */
static int append_to_file(const struct line *line)
{
    char path[PATH_MAX];
    int length = 0;
    if (settings->log[0] != '/' && start_directory[0])
        length = snprintf(path, sizeof path, "%s/", start_directory);
    if (length >= PATH_MAX ||
        path_pattern_expand(settings->log, path + length, sizeof path - (size_t)length))
        return ENAMETOOLONG;

    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
    if (file < 0)
        return errno;
    int error = write_line(file, line);
    close(file);
    return error;
}

static bool written_to_file(const struct line *line)
{
    if (!settings->log[0] || file_failed)
        return false;
    int error = append_to_file(line);
    if (error && !atomic_exchange(&file_failed, true)) {
        struct line warning;
        warning.length =
            (size_t)snprintf(warning.text, LINE_LIMIT,
                             "gpupool: cannot write to GPUPOOL_LOG=\"%.800s\": %.100s; "
                             "using stderr\n",
                             settings->log, strerror(error));
        write_line(STDERR_FILENO, &warning);
    }
    return !error;
}

__attribute__((format(printf, 2, 0))) static void emit(bool use_log, const char *format,
                                                       va_list arguments)
{
    int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    struct line line;
    compose(&line, format, arguments);
    if (!use_log || !written_to_file(&line))
        write_line(STDERR_FILENO, &line);

    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void log_line(enum verbosity level, const char *format, ...)
{
    if ((int)level > settings->verbosity)
        return;
    va_list arguments;
    va_start(arguments, format);
    emit(true, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    if (settings->verbosity < VERBOSITY_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    emit(true, format, arguments);
    va_end(arguments);
}

void log_to_stderr(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(false, format, arguments);
    va_end(arguments);
}
