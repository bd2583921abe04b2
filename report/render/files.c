#include "report/render/files.h"

#include "report/io/log.h"
#include "report/io/output.h"
#include "report/render/html.h"
#include "report/render/pprof.h"
#include "report/symbols/symbolizer_stack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool write_file(const char *prefix, const char *suffix,
                       void (*compose)(FILE *, const void *), const void *data)
{
    char *path = NULL;
    int error = ENOMEM;
    if (asprintf(&path, "%s%s", prefix, suffix) >= 0) {
        error = *prefix ? output_compose(path, compose, data) : ENAMETOOLONG;
        free(path);
    }
    if (error)
        log_warning("cannot write the profile to %.800s%s: %s", prefix, suffix, strerror(error));
    else
        log_line(VERBOSITY_STATS, "Wrote %s%s", prefix, suffix);
    return !error;
}

bool profile_files_write_page(const struct resolved_profile *const *list, const char *prefix)
{
    return write_file(prefix, ".html", html_write, list);
}

/* The page comes last, so that a script that waits for it finds the other file too. */
bool profile_files_write(const struct resolved_profile *resolved, const char *prefix)
{
    bool has_pprof = write_file(prefix, ".pb", pprof_write, resolved);
    const struct resolved_profile *list[] = {resolved, NULL};
    return profile_files_write_page(list, prefix) && has_pprof;
}

struct presentation {
    const struct profile *profile;
    profile_text *text;
};

static void present(void *data)
{
    const struct presentation *presentation = data;
    struct frame_cache cache = {0};
    struct resolved_profile *resolved = resolved_profile_open(presentation->profile, &cache);
    if (resolved) {
        presentation->text(resolved);
        profile_files_write(resolved, presentation->profile->process.prefix);
    } else {
        log_warning("cannot write the profile: %s", strerror(ENOMEM));
    }
    resolved_profile_close(resolved);
    frame_cache_clear(&cache);
}

/* The host may exit from a thread whose stack is too small for the summary's sentences. */
void profile_files_present(const struct profile *profile, profile_text *text)
{
    struct presentation presentation = {.profile = profile, .text = text};
    log_begin();
    if (!symbolizer_stack_run(present, &presentation))
        present(&presentation);
    log_end();
}
