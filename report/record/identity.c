#include "report/record/identity.h"

#include "base/kernel_text.h"
#include "config/ancestors.h"
#include "config/launched.h"
#include "config/path_pattern.h"
#include "report/record/own_record.h"
#include "report/record/shared_record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Arguments are kept until they pass this many bytes. */
enum { COMMAND_LIMIT = 16 << 10 };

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

void identity_remember_parent(void)
{
    int saved_errno = errno;
    leader = profile_is_on() && is_leader() ? getpid() : 0;
    errno = saved_errno;
}

char *identity_prefix_pattern(void)
{
    const char *prefix = settings.profile;
    const char *end = strrchr(prefix, '.');
    if (!end || parse_word(end, ".html|.pb|" RECORD_SUFFIX) < 0)
        end = strchr(prefix, '\0');
    const char *name = end == prefix || end[-1] == '/' ? PROFILE_USUAL_NAME : "";
    char *pattern = NULL;
    return asprintf(&pattern, "%.*s%s", (int)(end - prefix), prefix, name) < 0 ? NULL : pattern;
}

/* For the caller to free. NULL if the path is too long. */
static char *own_prefix(void)
{
    bool has_id = strstr(settings.profile, "%p");
    bool needs_rank = path_pattern_rank() && !has_id && !strstr(settings.profile, "%r");
    bool needs_id = leader != getpid() && !has_id;
    char *start = identity_prefix_pattern();
    char *pattern = NULL;
    char *prefix = NULL;
    if (start && asprintf(&pattern, "%s%s%s", start, needs_rank ? ".rank%r" : "",
                          needs_id ? ".%p" : "") >= 0) {
        prefix = path_pattern_resolve(pattern);
        free(pattern);
    }
    free(start);
    return prefix;
}

static void put_text(FILE *stream, const char *text)
{
    fwrite(text, strlen(text) + 1, 1, stream);
}

/* In the order of enum process_text. */
static void put_names(FILE *stream)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    char *prefix = profile_is_on() ? own_prefix() : NULL;
    put_text(stream, host);
    put_text(stream, shared_record_job());
    put_text(stream, prefix ?: "");
    put_text(stream, program_invocation_name);
    free(prefix);
}

static uint32_t put_arguments(FILE *stream)
{
    FILE *file = kernel_text_open("/proc/self", "cmdline");
    uint32_t count = 0;
    char *word = NULL;
    size_t capacity = 0;
    for (; file && ftell(stream) < COMMAND_LIMIT && getdelim(&word, &capacity, 0, file) > 0;
         count++)
        fprintf(stream, "%.*s%c", COMMAND_LIMIT, word, '\0');
    free(word);
    if (file)
        fclose(file);
    return count;
}

static bool add_entry(const char *texts, size_t size, uint32_t argument_count)
{
    struct process_record *entry = own_record_draft(ENTRY_PROCESS, sizeof *entry + size);
    if (!entry)
        return false;
    const char *rank = path_pattern_rank();
    entry->started = clock_read(CLOCK_REALTIME);
    entry->rank = rank ? strtoll(rank, NULL, 10) : NO_RANK;
    entry->id = (uint32_t)getpid();
    entry->argument_count = argument_count;
    memcpy(entry->texts, texts, size);
    return own_record_commit();
}

bool identity_add_entry(void)
{
    char *texts = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&texts, &size);
    if (!stream)
        return false;
    put_names(stream);
    uint32_t argument_count = put_arguments(stream);
    bool failed = ferror(stream);
    failed |= fclose(stream) != 0 || !texts || !add_entry(texts, size, argument_count);
    free(texts);
    return !failed;
}
