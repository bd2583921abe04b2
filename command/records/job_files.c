#include "command/records/job_files.h"

#include "command/common/command.h"
#include "command/records/salvage.h"
#include "command/records/side_by_side.h"
#include "report/record/identity.h"
#include "report/record/shared_record.h"
#include "report/render/files.h"
#include "report/render/summary.h"

#include <fnmatch.h>
#include <glob.h>
#include <sys/stat.h>

struct ranks {
    struct profile profiles[SIDE_BY_SIDE_LIMIT];
    size_t count;
    bool is_crowded;
};

/* The prefix, with `field` for each of %p, %h and %r, and a backslash before each of `special`. */
static char *prefix_with(const char *field, const char *special, const char *suffix)
{
    char *pattern = must(identity_prefix_pattern());
    char *result = must(malloc(2 * strlen(pattern) + strlen(suffix) + 1));
    char *end = result;
    for (const char *at = pattern; *at; at++) {
        if (*at == '%' && *++at != '%') {
            end = stpcpy(end, field);
            continue;
        }
        if (strchr(special, *at))
            *end++ = '\\';
        *end++ = *at;
    }
    stpcpy(end, suffix);
    free(pattern);
    return result;
}

/* The process was on another host, or could not share its record. Its last second is unknown. */
static void present_unfinished(const struct profile *profile, const char *path)
{
    struct profile here = *profile;
    char *prefix = must(strndup(path, strlen(path) - strlen(RECORD_SUFFIX)));
    here.process.prefix = prefix;
    profile_files_present(&here, summary_log);
    free(prefix);
}

static bool is_unlisted_rank(const struct ranks *ranks, const struct process *process)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (process_is_same(&ranks->profiles[i].process, process))
            return false;
    return process->rank != NO_RANK;
}

/* Takes over the profile. */
static void add_if_rank(struct ranks *ranks, struct profile *profile)
{
    bool is_new = is_unlisted_rank(ranks, &profile->process);
    ranks->is_crowded |= is_new && ranks->count == SIDE_BY_SIDE_LIMIT;
    if (is_new && ranks->count < SIDE_BY_SIDE_LIMIT)
        ranks->profiles[ranks->count++] = *profile;
    else
        profile_discard(profile);
}

/* False, with nothing to discard, unless the file is the record of one of the job's processes. */
static bool read_if_of_job(const char *path, struct profile *profile)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        fnmatch("*" SNAPSHOT_INFIX "[0-9]*" RECORD_SUFFIX, basename(path), 0) == 0)
        return false;
    bool is_of_job =
        !profile_read_file(path, profile) && strcmp(profile->process.job, shared_record_job()) == 0;
    if (!is_of_job)
        profile_discard(profile);
    return is_of_job;
}

/* A relative prefix leads elsewhere for a process that starts in another directory. */
static void add_if_elsewhere(const struct process *process, void *ranks)
{
    char path[PATH_MAX + 16];
    struct profile profile;
    snprintf(path, sizeof path, "%s" RECORD_SUFFIX, process->prefix);
    if (is_unlisted_rank(ranks, process) && read_if_of_job(path, &profile))
        add_if_rank(ranks, &profile);
}

static void write_ranks(struct ranks *ranks)
{
    char *pattern = prefix_with("", "", ".ranks");
    /* Without its field, "%r/name" would be a path from the root. */
    const char *prefix = pattern + (settings.profile[0] == '/' ? 0 : strspn(pattern, "/"));
    if (ranks->count > 1 && side_by_side_write(ranks->profiles, ranks->count, NULL, prefix) &&
        ranks->is_crowded)
        log_warning("that page has only %d processes; `gpupool report` makes one for any others",
                    SIDE_BY_SIDE_LIMIT);
    for (size_t i = 0; i < ranks->count; i++)
        profile_discard(&ranks->profiles[i]);
    free(pattern);
}

size_t job_files_finish(void)
{
    struct ranks ranks = {0};
    char *pattern = prefix_with("*", "\\*?[", "*" RECORD_SUFFIX);
    glob_t found = {0};
    size_t count = 0;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct profile profile;
        if (!read_if_of_job(found.gl_pathv[i], &profile))
            continue;
        if (profile.record->ending == ENDING_NONE && !salvage_saw_running(&profile.process))
            present_unfinished(&profile, found.gl_pathv[i]);
        add_if_rank(&ranks, &profile);
        count++;
    }
    salvage_visit_seen(add_if_elsewhere, &ranks);
    write_ranks(&ranks);
    globfree(&found);
    free(pattern);
    return count;
}
