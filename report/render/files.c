#include "report/render/files.h"

#include "config/ancestors.h"
#include "config/launched.h"
#include "config/path_pattern.h"
#include "report/io/log.h"
#include "report/io/output.h"
#include "report/render/html.h"
#include "report/render/pprof.h"
#include "report/render/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The ID of this process, if it is the first of its job or of its rank to be profiled; or 0. */
static pid_t leader;

static bool is_leader(void)
{
    const char *launched = secure_getenv(LAUNCHED_VARIABLE);
    const char *rank = path_pattern_rank_variable();
    if (launched && strtol(launched, NULL, 10) == getpid())
        return true;
    if (rank && !ancestor_has_same(getppid(), rank))
        return true;
    return !launched && !ancestor_has_same(getppid(), OPTION_PREFIX "PROFILE");
}

void profile_files_remember_parent(void)
{
    int saved_errno = errno;
    leader = profile_is_on() && is_leader() ? getpid() : 0;
    errno = saved_errno;
}

/* A path pattern for the caller to free, or NULL. The user may have named the page itself. */
static char *pattern_ending_in(const char *ending)
{
    const char *prefix = settings.profile;
    const char *end = strrchr(prefix, '.');
    if (!end || parse_word(end, ".html|.pb") < 0)
        end = strchr(prefix, '\0');
    bool has_id = strstr(prefix, "%p");
    bool needs_rank = path_pattern_rank() && !has_id && !strstr(prefix, "%r");
    bool needs_id = leader != getpid() && !has_id;
    char *pattern = NULL;
    return asprintf(&pattern, "%.*s%s%s%s%s", (int)(end - prefix), prefix,
                    end == prefix || end[-1] == '/' ? PROFILE_USUAL_NAME : "",
                    needs_rank ? ".rank%r" : "", needs_id ? ".%p" : "", ending) < 0
               ? NULL
               : pattern;
}

static void write_file(const char *ending, void (*compose)(FILE *, const void *),
                       const struct resolved_profile *resolved, bool says_where)
{
    char *pattern = pattern_ending_in(ending);
    char *path = pattern ? path_pattern_resolve(pattern) : NULL;
    int error = path ? output_compose(pattern, compose, resolved) : errno;
    if (error)
        log_warning("cannot write the profile to %.800s: %s", path ?: settings.profile,
                    strerror(error));
    else if (says_where)
        log_line(VERBOSITY_STATS, "Wrote %s", path);
    free(path);
    free(pattern);
}

void profile_files_write(const struct profile *profile, bool with_summary)
{
    log_begin();
    struct resolved_profile *resolved = resolved_profile_open(profile);
    if (resolved) {
        if (with_summary)
            summary_print(resolved);
        write_file(".pb", pprof_write, resolved, with_summary);
        write_file(".html", html_write, resolved, true);
        resolved_profile_close(resolved);
    } else {
        log_warning("cannot write the profile: %s", strerror(ENOMEM));
    }
    log_end();
}
