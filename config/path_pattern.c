#include "config/path_pattern.h"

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

const char *path_pattern_rank_variable(void)
{
    /*
     * The innermost launcher comes first: under mpirun in a batch job, every rank has the same
     * SLURM_PROCID. That is torchrun if it is there at all, but RANK alone may be anyone's.
     */
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK",    "PMI_RANK",
        "FLUX_TASK_RANK",       "PALS_RANKID",         "SLURM_PROCID", "RANK",
    };
    if (getenv("TORCHELASTIC_RUN_ID") && is_number(getenv("RANK")))
        return "RANK";
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (is_number(getenv(names[i])))
            return names[i];
    return NULL;
}

const char *path_pattern_rank(void)
{
    const char *name = path_pattern_rank_variable();
    return name ? getenv(name) : NULL;
}

/* Like snprintf(), but negative for an unknown field. */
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
