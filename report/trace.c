#include "report/trace.h"

#include "base/clock.h"
#include "config/path_pattern.h"
#include "report/log.h"
#include "report/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COLUMNS "time_ns,thread,op,kind,device,context,flags,id,bytes,held_bytes,bypass,shape\n"

enum { BUFFER_SIZE = 64 << 10, ROW_LIMIT = 256 };

static struct writer {
    bool started, stopped, finished;
    uint64_t start_time, flush_time;
    struct stat file; /* as the last write left it */
    size_t length;
} writer;
static char buffer[BUFFER_SIZE];

static struct stat file_now(void)
{
    char *path = path_pattern_resolve(settings.trace);
    struct stat status;
    bool found = path && stat(path, &status) == 0;
    free(path);
    return found && S_ISREG(status.st_mode) ? status : (struct stat){0};
}

/* Returns NULL, or what is wrong. Rows of two processes in one file would make no trace at all. */
static const char *write_buffer(void)
{
    struct stat file = file_now();
    if (writer.started &&
        (file.st_ino != writer.file.st_ino || file.st_size != writer.file.st_size))
        return "another process has changed the file (put %p in its name)";
    int error =
        (writer.started ? output_append : output_replace)(settings.trace, buffer, writer.length);
    writer.file = file_now();
    return error ? strerror(error) : NULL;
}

static void flush(void)
{
    log_begin();
    const char *problem = write_buffer();
    if (problem)
        log_warning("cannot write to GPUPOOL_TRACE=\"%.800s\": %s; the trace ends here",
                    settings.trace, problem);
    log_end();
    writer.started = true;
    writer.stopped = problem != NULL;
    writer.length = 0;
}

static void put_row(const struct trace_row *row, uint64_t time)
{
    static const char *const ops[] = {"alloc", "free", "memory", "release", "reset"};
    static _Thread_local long thread;
    if (!thread)
        thread = syscall(SYS_gettid);
    char device[16] = "";
    if (kinds[row->memory.kind].is_on_gpu)
        snprintf(device, sizeof device, "%d", row->memory.device);
    char shape[24] = ""; /* in hexadecimal, which a spreadsheet does not round */
    if (row->shape)
        snprintf(shape, sizeof shape, "%#" PRIx64, row->shape);
    writer.length += (size_t)snprintf(
        buffer + writer.length, ROW_LIMIT,
        "%" PRIu64 ",%ld,%s,%s,%s,%" PRIu64 ",%u,%" PRIu64 ",%zu,%zu,%d,%s\n", time, thread,
        ops[row->op], kinds[row->memory.kind].name, device, row->context, row->flags, row->serial,
        row->bytes, row->held, row->bypass, shape);
}

RARE void trace_add_row(const struct account *account, struct trace_row row)
{
    if (writer.stopped)
        return;
    uint64_t now = clock_nanoseconds();
    if (!writer.started) {
        writer.start_time = now;
        writer.length = (size_t)sprintf(buffer, TRACE_TITLE "%d\n" COLUMNS, TRACE_VERSION);
    }
    row.memory = account->memory;
    row.held = account->budget.held;
    put_row(&row, now - writer.start_time);
    /* A job that is killed loses at most its last second of calls. */
    if (!writer.started || writer.finished || writer.length > BUFFER_SIZE - ROW_LIMIT ||
        now - writer.flush_time > SECOND) {
        flush();
        writer.flush_time = now;
    }
}

void trace_finish(void)
{
    writer.finished = true;
    if (writer.length > 0)
        flush();
}

void trace_reset(void)
{
    writer = (struct writer){0};
}
