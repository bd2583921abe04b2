#include "report/record/trace.h"

#include "base/clock.h"
#include "pool/heap.h"
#include "report/io/append_file.h"
#include "report/io/log.h"
#include "report/io/rotate.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

#define COLUMNS "time_ns,thread,op,kind,device,context,flags,id,bytes,held_bytes,bypass,shape\n"

enum { ROW_LIMIT = 256 };

static struct writer {
    struct append_file file;
    uint64_t start_time;
    atomic_bool stopped;
} writer;

/* A row that has yet to be written. A stalled pipe must not hold up the pools' lock. */
struct entry {
    struct trace_row row;
    uint64_t time;
    long thread;
    struct entry *next;
};

static struct entry *_Atomic queue; /* newest first */
static atomic_bool has_lost_a_row;
static _Thread_local bool has_queued;

/* A signal handler's call may come on top of a write. */
static pthread_mutex_t writing = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static void stop(const char *problem)
{
    log_warning("cannot write to GPUPOOL_TRACE=\"%.800s\": %s; the trace ends here", settings.trace,
                problem);
    append_file_close(&writer.file);
    writer.stopped = true;
}

static void put(const char *text)
{
    const char *problem =
        writer.stopped ? NULL : append_file_write(&writer.file, text, strlen(text));
    if (problem)
        stop(problem);
}

static void begin(uint64_t time)
{
    char *rotated = rotate_if_recent(settings.trace);
    if (rotated)
        log_warning("GPUPOOL_TRACE was written before an exec, or by another process (put %%p in "
                    "its name); that trace is now %.800s",
                    rotated);
    free(rotated);
    char heading[ROW_LIMIT];
    snprintf(heading, sizeof heading, TRACE_TITLE "%d\n" COLUMNS, TRACE_VERSION);
    writer.file.pattern = settings.trace;
    put(heading);
    writer.start_time = time;
}

static void put_row(const struct trace_row *row, uint64_t time, long thread)
{
    static const char *const ops[] = {"alloc", "free", "memory", "release", "reset", "query"};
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

RARE void trace_add_row(const struct account *account, struct trace_row row)
{
    static _Thread_local long thread;
    if (writer.stopped || has_lost_a_row)
        return;
    thread = thread ?: syscall(SYS_gettid);
    has_queued = true;
    struct entry *entry = malloc(sizeof *entry);
    if (!entry) {
        has_lost_a_row = true;
        return;
    }
    row.memory = account->memory;
    row.held = account->budget.held;
    *entry =
        (struct entry){.row = row, .time = clock_nanoseconds(), .thread = thread, .next = queue};
    while (!atomic_compare_exchange_weak(&queue, &entry->next, entry)) {
    }
}

RARE void trace_note(const struct event *event)
{
    enum event_type type = event->type;
    struct trace_row row = {
        .op = TRACE_FREE,
        .serial = event->block.serial,
        .bytes = event->block.size,
        .bypass =
            type == ALLOCATED_PAST_CACHE || type == FREED_PAST_CACHE || type == FREED_IN_STREAM,
    };
    if (event_is_allocation(event)) {
        row.op = TRACE_ALLOC;
        row.context = event->context;
    }
    if (event_is_allocation(event) && event->segment) {
        row.context = heap_of(event->segment)->context_id;
        row.flags = heap_of(event->segment)->flags;
        row.shape = segment_shape(event->segment);
    }
    /* The row of a reset stands for all that went with the context. */
    if (type < FREED_AFTER_RESET)
        trace_add_row(event->account, row);
}

static void write_queue(void)
{
    struct entry *oldest_first = NULL;
    struct entry *entry = NULL;
    struct entry *next = NULL;
    struct entry *taken = atomic_exchange(&queue, NULL);
    LL_FOREACH_SAFE (taken, entry, next)
        LL_PREPEND(oldest_first, entry);
    LL_FOREACH_SAFE (oldest_first, entry, next) {
        if (!writer.start_time)
            begin(entry->time);
        put_row(&entry->row, entry->time - writer.start_time, entry->thread);
        free(entry);
    }
    if (has_lost_a_row && !writer.stopped)
        stop(strerror(ENOMEM));
}

RARE bool trace_flush(void)
{
    if (!has_queued || pthread_mutex_lock(&writing) != 0)
        return false;
    int saved_errno = errno;
    has_queued = false;
    write_queue();
    errno = saved_errno;
    pthread_mutex_unlock(&writing);
    return true;
}

void trace_flush_others(bool may_block)
{
    if (!queue || pthread_mutex_trylock(&writing) != 0)
        return;
    if (may_block || S_ISREG(writer.file.file.st_mode))
        write_queue();
    pthread_mutex_unlock(&writing);
}

void trace_reset(void)
{
    append_file_close(&writer.file);
    writer = (struct writer){0};
    queue = NULL;
    has_lost_a_row = false;
    writing = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}
