#include "interpose/state/recorder.h"

#include "base/kernel_text.h"
#include "base/sandbox.h"
#include "base/thread.h"
#include "interpose/state/process_entry.h"
#include "report/io/log.h"
#include "report/record/own_record.h"
#include "report/record/profile.h"
#include "report/record/record_file.h"
#include "report/record/samples.h"
#include "report/record/shared_record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SNAPSHOTS_KEPT = 16 };

/* An idle process's record is written again only when its duration has grown by this part. */
enum { IDLE_PART = 16 };

static struct {
    atomic_bool has_started;
    pthread_mutex_t lock; /* for the file and the fields below */
    uint64_t duration;    /* of the record in the file */
    bool is_final, has_warned;
    unsigned snapshots;
} recorder;
RESET_IN_CHILD(recorder);

NEEDS_LOCK static void describe_space(struct space_record *space)
{
    bool is_host = space->number == HOST_SPACE;
    const struct budget *budget =
        &state_account(memory_of(is_host ? MEMORY_PINNED : MEMORY_DEVICE, (int)space->number))
             ->budget;
    size_t in_use = budget->used;
    FOR_EACH_PARTNER (budget, partner)
        in_use += partner->used;
    if (budget->available_bytes > 0)
        space->free_bytes =
            size_less(budget->available_bytes, in_use) + samples_cached_in(space->number);
    if (!is_host)
        memcpy(space->uuid, &process_entry_current()->gpus[space->number].uuid, sizeof space->uuid);
}

NEEDS_LOCK static const struct record *bring_up_to_date(void)
{
    for (size_t i = 0; i < SPACE_COUNT; i++)
        if (samples_space(i))
            describe_space(samples_space(i));
    return profile_so_far();
}

static struct record *copy_of(const struct record *record)
{
    struct record *copy = record ? malloc(record->length) : NULL;
    return copy ? memcpy(copy, record, record->length) : NULL;
}

/* A folder that is missing may be for the program to make. */
static void warn_once(const struct record *record, int error)
{
    if (recorder.has_warned || (error == ENOENT && record->ending == ENDING_NONE))
        return;
    recorder.has_warned = true;
    log_warning("cannot write the profile to %.800s" RECORD_SUFFIX ": %s", record_prefix(record),
                strerror(error));
}

/* Another thread may have written a later copy meanwhile. */
static bool write_if_newest(struct record *record)
{
    pthread_mutex_lock(&recorder.lock);
    int error = 0;
    if (!recorder.is_final && (record->duration >= recorder.duration || record->ending)) {
        error = record_file_write(record, record_prefix(record));
        recorder.duration = record->duration;
        recorder.is_final = record->ending != ENDING_NONE;
    }
    if (error)
        warn_once(record, error);
    pthread_mutex_unlock(&recorder.lock);
    return !error;
}

struct record *recorder_write(enum ending ending)
{
    if (!profile_is_on() || !profile_has_begun() || !state_lock_or_give_up())
        return NULL;
    struct record *record = copy_of(bring_up_to_date());
    state_unlock();
    if (record) {
        record->ending = ending;
        write_if_newest(record);
    }
    return record;
}

static char *snapshot_name(const struct record *record, unsigned number, const char *suffix)
{
    char *name = NULL;
    return asprintf(&name, "%s" SNAPSHOT_INFIX "%u%s", record_prefix(record), number, suffix) < 0
               ? NULL
               : name;
}

void recorder_keep_snapshot(struct record *record)
{
    unsigned number = ++recorder.snapshots;
    char *prefix = *record_prefix(record) ? snapshot_name(record, number, "") : NULL;
    if (prefix && record_file_write(record, prefix) == 0)
        log_line(VERBOSITY_STATS, "Wrote %s" RECORD_SUFFIX, prefix);
    free(prefix);
    char *oldest = number > SNAPSHOTS_KEPT
                       ? snapshot_name(record, number - SNAPSHOTS_KEPT, RECORD_SUFFIX)
                       : NULL;
    if (oldest)
        unlink(oldest);
    free(oldest);
}

void recorder_finish(void)
{
    if (!profile_has_begun() || !state_lock_or_give_up())
        return;
    own_record_unshare();
    state_unlock();
}

/* What the thread last put on disk. */
struct written {
    uint64_t changes, duration;
};

WITHOUT_LOCK static void write_if_due(struct written *written)
{
    state_lock();
    const struct record *own = bring_up_to_date();
    uint64_t changes = profile_changes();
    bool is_due = own && (changes != written->changes ||
                          own->duration - written->duration > written->duration / IDLE_PART);
    struct record *record = is_due ? copy_of(own) : NULL;
    state_unlock();
    if (record && write_if_newest(record))
        *written = (struct written){.changes = changes, .duration = record->duration};
    free(record);
}

/* The main thread is still counted once it has ended. */
static bool is_last_thread(void)
{
    if (!state.main_thread_has_ended)
        return false;
    size_t count = kernel_text_sum("/proc/self", "status", "Threads:", NULL);
    return count <= 2 || count == NO_FIGURE;
}

WITHOUT_LOCK static void *run(void *unused)
{
    struct written written = {0};
    shared_record_visit(NULL, NULL, NULL);
    for (uint64_t due = clock_nanoseconds() + FIRST_RECORD_DELAY; !is_last_thread();) {
        thread_sleep(size_less(due, clock_nanoseconds()));
        due = clock_nanoseconds() + RECORD_PERIOD;
        /* A filter that the program has given to all its threads may kill it for a rename. */
        if (sandbox_has_tightened())
            break;
        write_if_due(&written);
    }
    return unused;
}

void recorder_start(void)
{
    if (!profile_is_on() || recorder.has_started || atomic_exchange(&recorder.has_started, true))
        return;
    int saved_errno = errno;
    if (sandbox_has_tightened() || !thread_start_in_background(run))
        log_warning("cannot start a thread, so the profile's record is written only at the end");
    errno = saved_errno;
}
