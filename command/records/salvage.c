#include "command/records/salvage.h"

#include "command/common/command.h"
#include "report/io/output.h"
#include "report/record/record_file.h"
#include "report/record/shared_record.h"
#include "report/render/files.h"
#include "report/render/summary.h"

#include <unistd.h>
#include <uthash.h>

static struct running {
    char path[SHARED_PATH_SIZE];
    struct process process;
    size_t seen_in; /* the number of a salvage_job() */
    UT_hash_handle hh;
} * running;
static size_t rounds;

struct salvage {
    salvage_visitor *visit;
    void *data;
    size_t running_count;
};

/* `go run` removes the program as soon as it ends, and a build may replace it before that. */
static struct running *meet(const char *path)
{
    struct profile profile;
    struct running *process = NULL;
    if (!profile_read_shared(path, &profile) && profile.count_with_unprofiled > 0) {
        process = must(malloc(sizeof *process));
        *process = (struct running){.process = {.id = profile.process.id,
                                                .rank = profile.process.rank,
                                                .started = profile.process.started,
                                                .prefix = must(strdup(profile.process.prefix))}};
        snprintf(process->path, sizeof process->path, "%s", path);
        HASH_ADD_STR(running, path, process);
        if (profile.process.executable)
            source_locations_hold(profile.process.executable);
    }
    profile_discard(&profile);
    return process;
}

static void note_running(const char *path)
{
    struct running *process = NULL;
    HASH_FIND_STR(running, path, process);
    process = process ?: meet(path);
    if (process)
        process->seen_in = rounds;
}

bool salvage_saw_running(const struct process *process)
{
    for (const struct running *at = running; at; at = at->hh.next)
        if (process_is_same(&at->process, process))
            return at->seen_in == rounds;
    return false;
}

void salvage_visit_seen(void (*visit)(const struct process *process, void *data), void *data)
{
    for (const struct running *at = running; at; at = at->hh.next)
        visit(&at->process, data);
}

/* A process has the same prefix after an exec, and so has a rank that is started again. */
static bool has_successor(const struct process *process)
{
    char path[PATH_MAX + 32];
    struct profile other;
    snprintf(path, sizeof path, "%s" RECORD_SUFFIX, process->prefix);
    bool is_later = !profile_read_file(path, &other) && other.process.started > process->started;
    profile_discard(&other);
    return is_later;
}

/* The process may have been killed while it was replacing its record. */
static void remove_unfinished_record(const struct process *process)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s" RECORD_SUFFIX UNFINISHED_FORMAT, process->prefix,
             (int)process->id);
    unlink(path);
}

static void write_files(struct profile profile)
{
    char other_prefix[PATH_MAX + 16];
    snprintf(other_prefix, sizeof other_prefix, "%s.%d", profile.process.prefix,
             (int)profile.process.id);
    if (has_successor(&profile.process))
        profile.process.prefix = other_prefix;
    else
        remove_unfinished_record(&profile.process);
    int error = record_file_write(profile.record, profile.process.prefix);
    if (error)
        log_warning("cannot write the profile to %.800s" RECORD_SUFFIX ": %s",
                    profile.process.prefix, strerror(error));
    profile_files_present(&profile, summary_log);
}

/* A process that was killed as it began its record has left one that says nothing. */
static void take(const char *path, const struct salvage *salvage)
{
    struct profile profile = {0};
    bool is_loaded = !record_file_load_shared(path, &profile.record);
    unlink(path);
    if (is_loaded)
        profile.record->ending = ENDING_ABRUPT;
    if (is_loaded && !profile_read(profile.record, &profile)) {
        if (*profile.process.prefix)
            write_files(profile);
        if (salvage->visit)
            salvage->visit(&profile, salvage->data);
    }
    profile_discard(&profile);
}

static void look_at(const char *path, bool is_running, void *data)
{
    struct salvage *salvage = data;
    salvage->running_count += is_running;
    if (is_running)
        note_running(path);
    else
        take(path, salvage);
}

size_t salvage_job(salvage_visitor *visit, void *data)
{
    struct salvage salvage = {.visit = visit, .data = data};
    rounds++;
    shared_record_visit(shared_record_job(), look_at, &salvage);
    return salvage.running_count;
}
