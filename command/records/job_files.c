#include "command/records/job_files.h"

#include "command/common/command.h"
#include "command/records/salvage.h"
#include "command/records/side_by_side.h"
#include "report/record/identity.h"
#include "report/record/shared_record.h"
#include "report/render/files.h"
#include "report/render/summary.h"

#include <glob.h>

struct ranks {
    struct profile profiles[SIDE_BY_SIDE_LIMIT];
    size_t count, left_out;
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

/* Returns whether the record is one of the job's. */
static bool finish_one(const char *path, struct ranks *ranks)
{
    struct profile profile = {0};
    bool is_of_job = !strstr(basename(path), SNAPSHOT_INFIX) && !profile_read_file(path, &profile);
    is_of_job = is_of_job && strcmp(profile.process.job, shared_record_job()) == 0;
    if (is_of_job && profile.record->ending == ENDING_NONE &&
        !salvage_saw_running(&profile.process))
        present_unfinished(&profile, path);
    bool is_rank = is_of_job && profile.process.rank != NO_RANK;
    if (is_rank && ranks->count < SIDE_BY_SIDE_LIMIT) {
        ranks->profiles[ranks->count++] = profile;
        return true;
    }
    ranks->left_out += is_rank;
    profile_discard(&profile);
    return is_of_job;
}

static void write_ranks(struct ranks *ranks)
{
    char *prefix = prefix_with("", "", ".ranks");
    if (ranks->count > 1 && side_by_side_write(ranks->profiles, ranks->count, prefix) &&
        ranks->left_out > 0)
        log_warning("that page has only %d processes; `gpupool report` takes any of the other %zu",
                    SIDE_BY_SIDE_LIMIT, ranks->left_out);
    for (size_t i = 0; i < ranks->count; i++)
        profile_discard(&ranks->profiles[i]);
    free(prefix);
}

size_t job_files_finish(void)
{
    static struct ranks ranks;
    char *pattern = prefix_with("*", "\\*?[", "*" RECORD_SUFFIX);
    glob_t found = {0};
    size_t count = 0;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += finish_one(found.gl_pathv[i], &ranks);
    write_ranks(&ranks);
    globfree(&found);
    free(pattern);
    return count;
}
