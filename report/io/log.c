#include "report/io/log.h"

#include "base/thread.h"
#include "report/io/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lines are built on the stack of a thread that the host may have made small. */
enum { LINE_LIMIT = 1024 };

struct line {
    char text[LINE_LIMIT];
    size_t length;
};

static _Thread_local struct {
    unsigned depth;
    FILE *stream; /* NULL outside a batch, or if there is no memory for one */
    char *text;
    size_t length;
    int saved_errno, cancellation;
} batch;

static atomic_bool file_failed;

char *log_replace_controls(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            *text = '?';
    return text;
}

__attribute__((format(printf, 2, 0))) static void compose(struct line *line, const char *format,
                                                          va_list arguments)
{
    char *body = stpcpy(line->text, "gpupool: ");
    vsnprintf(body, (size_t)(line->text + LINE_LIMIT - body), format, arguments);
    body = log_replace_controls(body);
    *body++ = '\n';
    line->length = (size_t)(body - line->text);
}

static bool written_to_file(const char *text, size_t length)
{
    if (!settings.log[0] || file_failed)
        return false;
    int error = output_append(settings.log, text, length);
    if (error && !atomic_exchange(&file_failed, true)) {
        struct line warning;
        warning.length =
            (size_t)snprintf(warning.text, LINE_LIMIT,
                             "gpupool: cannot write to GPUPOOL_LOG=\"%.800s\": %.100s; "
                             "using stderr\n",
                             settings.log, strerror(error));
        output_to_stderr(warning.text, warning.length);
    }
    return !error;
}

static void deliver(const char *text, size_t length)
{
    if (!written_to_file(text, length))
        output_to_stderr(text, length);
}

void log_begin(void)
{
    if (batch.depth++ > 0)
        return;
    batch.saved_errno = errno;
    batch.cancellation = thread_defer_cancellation();
    batch.stream = open_memstream(&batch.text, &batch.length);
}

void log_end(void)
{
    if (--batch.depth > 0)
        return;
    if (batch.stream) {
        fclose(batch.stream);
        batch.stream = NULL;
        if (batch.text && batch.length > 0)
            deliver(batch.text, batch.length);
        free(batch.text);
    }
    thread_restore_cancellation(batch.cancellation);
    errno = batch.saved_errno;
}

__attribute__((format(printf, 2, 0))) static void emit(bool use_log, const char *format,
                                                       va_list arguments)
{
    log_begin();
    struct line line;
    compose(&line, format, arguments);
    if (!use_log)
        output_to_stderr(line.text, line.length);
    else if (!batch.stream || fwrite(line.text, line.length, 1, batch.stream) != 1)
        deliver(line.text, line.length);
    log_end();
}

void log_line(enum verbosity level, const char *format, ...)
{
    if ((int)level > settings.verbosity)
        return;
    va_list arguments;
    va_start(arguments, format);
    emit(true, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    if (settings.verbosity < VERBOSITY_WARNINGS)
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
