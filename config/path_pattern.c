#include "config/path_pattern.h"

#include "config/ancestors.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char start_directory[PATH_MAX];

static bool is_number(const char *text)
{
    return text && *text && !text[strspn(text, "0123456789")];
}

/*
 * The variables go from the launcher that is most often innermost to the one that is least often.
 */
static const char *const rank_variables[] = {
    "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "RANK",
    "FLUX_TASK_RANK",       "PMIX_RANK",           "PMI_RANK",
    "PALS_RANKID",          "SLURM_PROCID",
};
enum { RANK_VARIABLE_COUNT = sizeof rank_variables / sizeof *rank_variables };

/* RANK alone may be anyone's, and the rank in a job of one tells no processes apart. */
static bool rank_is_a_launchers(void)
{
    return (getenv("LOCAL_RANK") || getenv("TORCHELASTIC_RUN_ID")) &&
           strcmp(getenv("WORLD_SIZE") ?: "", "1") != 0;
}

static size_t list_ranks(const char **names)
{
    size_t count = 0;
    for (size_t i = 0; i < RANK_VARIABLE_COUNT; i++) {
        const char *name = rank_variables[i];
        if (is_number(getenv(name)) && (strcmp(name, "RANK") != 0 || rank_is_a_launchers()))
            names[count++] = name;
    }
    return count;
}

static bool all_agree(const char *const *names, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (strcmp(getenv(names[0]) ?: "", getenv(names[i]) ?: "") != 0)
            return false;
    return true;
}

/* A launcher passes the outer launchers' variables on, and adds one that it does not have itself.
 */
static const char *set_most_recently(const char *const *names, size_t count)
{
    for (pid_t process = getppid(); process > 0; process = ancestor_parent(process)) {
        /* A scheduler's daemon, such as slurmstepd, only passes RANK on. */
        if (!ancestor_is_readable(process))
            return strcmp(names[0], "RANK") == 0 ? names[1] : names[0];
        for (size_t i = 0; i < count; i++)
            if (!ancestor_has_same(process, names[i]))
                return names[i];
    }
    return names[0];
}

/* The innermost launcher counts: under mpirun in a batch job, every rank has one SLURM_PROCID. */
const char *path_pattern_rank_variable(void)
{
    bool has_rank = is_number(getenv("RANK"));
    if (has_rank && getenv("TORCHELASTIC_RUN_ID") && rank_is_a_launchers())
        return "RANK";
    const char *names[RANK_VARIABLE_COUNT] = {0};
    size_t count = list_ranks(names);
    if (count == 0)
        return has_rank ? "RANK" : NULL;
    if (all_agree(names, count))
        return names[0];
    int saved_errno = errno;
    const char *name = set_most_recently(names, count);
    errno = saved_errno;
    return name;
}

const char *path_pattern_rank(void)
{
    const char *name = path_pattern_rank_variable();
    return name ? getenv(name) : NULL;
}

/* Returns what snprintf() does, or a negative number for an unknown field. */
static int print_field(char field, char *out, size_t capacity)
{
    char host[HOST_NAME_MAX + 1] = "";
    switch (field) {
    case 'p':
        return snprintf(out, capacity, "%d", getpid());
    case 'h':
        gethostname(host, HOST_NAME_MAX);
        return snprintf(out, capacity, "%s", host);
    case 'r':
        return snprintf(out, capacity, "%s", path_pattern_rank() ?: "0");
    case '%':
        return snprintf(out, capacity, "%%");
    default:
        return -1;
    }
}

const char *path_pattern_expand(const char *pattern, char *path, size_t capacity)
{
    size_t length = 0;
    for (; *pattern && length < capacity; pattern++) {
        if (*pattern != '%') {
            path[length++] = *pattern;
            continue;
        }
        int printed = print_field(*++pattern, path + length, capacity - length);
        if (printed < 0)
            return "has a % that is not %p, %h, %r or %%";
        length += (size_t)printed;
    }
    if (length >= capacity)
        return "is too long";
    path[length] = '\0';
    return NULL;
}

void path_pattern_remember_directory(void)
{
    if (!getcwd(start_directory, sizeof start_directory))
        start_directory[0] = '\0';
}

char *path_pattern_resolve(const char *pattern)
{
    char *path = malloc(PATH_MAX);
    if (!path)
        return NULL;
    int length = 0;
    if (pattern[0] != '/' && start_directory[0])
        length = snprintf(path, PATH_MAX, "%s/", start_directory);
    if (length < PATH_MAX &&
        !path_pattern_expand(pattern, path + length, (size_t)(PATH_MAX - length)))
        return path;
    free(path);
    errno = ENAMETOOLONG;
    return NULL;
}
