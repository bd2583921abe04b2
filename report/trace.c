#include "report/trace.h"

#include "base/clock.h"
#include "report/earlier.h"
#include "report/journal.h"
#include "report/log.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COLUMNS "time_ns,thread,op,kind,device,context,flags,id,bytes,held_bytes,bypass,shape\n"

enum { ROW_LIMIT = 256 };

static struct writer {
    struct journal journal;
    uint64_t start_time;
    bool stopped;
} writer;

static void put(const char *text)
{
    const char *problem =
        writer.stopped ? NULL : journal_write(&writer.journal, text, strlen(text));
    if (!problem)
        return;
    log_warning("cannot write to GPUPOOL_TRACE=\"%.800s\": %s; the trace ends here", settings.trace,
                problem);
    journal_close(&writer.journal);
    writer.stopped = true;
}

static void begin(void)
{
    char *earlier = earlier_set_aside(settings.trace);
    if (earlier)
        log_warning("GPUPOOL_TRACE was written before an exec, or by another process (put %%p in "
                    "its name); that trace is now %.800s",
                    earlier);
    free(earlier);
    char heading[ROW_LIMIT];
    snprintf(heading, sizeof heading, TRACE_TITLE "%d\n" COLUMNS, TRACE_VERSION);
    writer.journal.pattern = settings.trace;
    put(heading);
    writer.start_time = clock_nanoseconds();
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
    char text[ROW_LIMIT];
    snprintf(text, sizeof text,
             "%" PRIu64 ",%ld,%s,%s,%s,%" PRIu64 ",%u,%" PRIu64 ",%zu,%zu,%d,%s\n", time, thread,
             ops[row->op], kinds[row->memory.kind].name, device, row->context, row->flags,
             row->serial, row->bytes, row->held, row->bypass, shape);
    put(text);
}

/* The hooks are not cancellation points. log_begin() would see to that, but allocates a buffer. */
RARE void trace_add_row(const struct account *account, struct trace_row row)
{
    if (writer.stopped)
        return;
    int saved_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_first = !writer.start_time;
    if (is_first)
        begin();
    row.memory = account->memory;
    row.held = account->budget.held;
    put_row(&row, is_first ? 0 : clock_nanoseconds() - writer.start_time);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void trace_reset(void)
{
    journal_close(&writer.journal);
    writer = (struct writer){0};
}
