/* gpupool report. */
#include "command/common/command.h"
#include "command/common/print.h"
#include "command/records/diff.h"
#include "command/records/side_by_side.h"
#include "report/render/files.h"
#include "report/render/summary.h"

#include <unistd.h>

static bool ends_with(const char *text, const char *suffix)
{
    return strlen(text) > strlen(suffix) &&
           strcmp(strchr(text, '\0') - strlen(suffix), suffix) == 0;
}

/* For the caller to free. */
static char *without_suffix(const char *path)
{
    static const char *const suffixes[] = {RECORD_SUFFIX, ".html", ".pb"};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        if (ends_with(path, suffixes[i]))
            return must(strndup(path, strlen(path) - strlen(suffixes[i])));
    return must(strdup(path));
}

/* The prefix that was given to `gpupool profile` stands for its record. */
static bool read_record(const char *name, struct profile *profile)
{
    char longer[PATH_MAX];
    snprintf(longer, sizeof longer, "%s" RECORD_SUFFIX, name);
    const char *path = access(name, F_OK) != 0 && access(longer, F_OK) == 0 ? longer : name;
    const char *problem = profile_read_file(path, profile);
    if (problem)
        log_to_stderr("cannot read %.800s: %s", path, problem);
    return !problem;
}

static char *prefix_for(const struct arguments *arguments, size_t count)
{
    const char *given = arguments->output;
    char *prefix = NULL;
    if (given && *given && strchr(given, '\0')[-1] != '/')
        return without_suffix(given);
    if (!given && count == 1)
        return without_suffix(arguments->operands[0]);
    if (asprintf(&prefix, "%s" PROFILE_USUAL_NAME "%s", given ?: "", count > 1 ? ".ranks" : "") < 0)
        out_of_memory();
    return prefix;
}

static void print_summary(struct resolved_profile *resolved)
{
    summary_print_heading(resolved->profile, print_line);
    summary_print(resolved, print_line);
    fflush(stdout);
}

static bool present_one(const struct profile *profile, const char *prefix)
{
    struct frame_cache cache = {0};
    struct resolved_profile *resolved = must(resolved_profile_open(profile, &cache));
    print_summary(resolved);
    bool is_written = profile_files_write(resolved, prefix);
    resolved_profile_close(resolved);
    frame_cache_clear(&cache);
    return is_written;
}

static bool is_usable(const struct arguments *arguments, size_t count)
{
    if (arguments->diff && count != 2)
        log_to_stderr("--diff takes two records, not %zu", count);
    else if (arguments->diff && arguments->output)
        log_to_stderr("--diff only prints, and so takes no --output");
    else if (count > SIDE_BY_SIDE_LIMIT)
        log_to_stderr("a page takes at most %d records, not %zu", SIDE_BY_SIDE_LIMIT, count);
    else
        return true;
    return false;
}

int verb_report(const struct arguments *arguments)
{
    static struct profile profiles[SIDE_BY_SIDE_LIMIT];
    size_t count = 0;
    while (arguments->operands[count])
        count++;
    if (!is_usable(arguments, count))
        return EXIT_USAGE;
    options_read(&settings, NULL, NULL);
    bool is_done = true;
    for (size_t i = 0; i < count; i++)
        is_done &= read_record(arguments->operands[i], &profiles[i]);
    char *prefix = prefix_for(arguments, count);
    if (is_done && arguments->diff)
        diff_print(&profiles[0], &profiles[1]);
    else if (is_done)
        is_done = count == 1 ? present_one(profiles, prefix)
                             : side_by_side_write(profiles, count, print_summary, prefix);
    free(prefix);
    for (size_t i = 0; i < count; i++)
        profile_discard(&profiles[i]);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
