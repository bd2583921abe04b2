#include "config/host_memory.h"

#include "base/kernel_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* What each version of cgroups calls its files, and the page cache's lines in memory.stat. */
static const struct names {
    const char *hierarchy, *limit, *usage, *active, *inactive;
} version_1 = {.hierarchy = "/memory",
               .limit = "memory.limit_in_bytes",
               .usage = "memory.usage_in_bytes",
               .active = "total_active_file ",
               .inactive = "total_inactive_file "},
  version_2 = {.hierarchy = "",
               .limit = "memory.max",
               .usage = "memory.current",
               .active = "active_file ",
               .inactive = "inactive_file "};

/* Gives a bound from the files of one cgroup, or NO_FIGURE. */
typedef size_t bound_of(const char *folder, const struct names *names);

/* Paths are built on the heap, as the host may have made this thread's stack small. */
static size_t read_figure(const char *folder, const char *name, const char *key, const char *other)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return NO_FIGURE;
    size_t figure = kernel_text_sum(path, key, other);
    free(path);
    return figure;
}

static size_t limit_of(const char *folder, const struct names *names)
{
    return read_figure(folder, names->limit, "", NULL) ?: NO_FIGURE;
}

static size_t available_in(const char *folder, const struct names *names)
{
    size_t limit = limit_of(folder, names);
    size_t usage = limit == NO_FIGURE ? NO_FIGURE : read_figure(folder, names->usage, "", NULL);
    if (usage == NO_FIGURE)
        return limit;
    size_t page_cache = read_figure(folder, "memory.stat", names->active, names->inactive);
    usage -= page_cache == NO_FIGURE ? 0 : MIN(page_cache, usage);
    return limit - MIN(usage, limit);
}

/* Any ancestor may set the limit, and a container sees only the last levels of its path. */
static size_t tightest_in_ancestors(const char *root, const struct names *names, const char *group,
                                    bound_of *read)
{
    char *folder = NULL;
    int length = asprintf(&folder, "%s/sys/fs/cgroup%s%s", root, names->hierarchy, group);
    if (length < 0)
        return NO_FIGURE;
    char *levels = folder + length - strlen(group);
    size_t bound = read(folder, names);
    for (char *slash = NULL; (slash = strrchr(levels, '/'));) {
        *slash = '\0';
        size_t here = read(folder, names);
        bound = MIN(bound, here);
    }
    free(folder);
    return bound;
}

/* A line reads "0::/group" for cgroup v2, and "7:memory:/group" for v1. */
static size_t bound_for_line(const char *root, char *line, bound_of *read)
{
    line[strcspn(line, "\n")] = '\0';
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    if (!rest || (*controllers && !strstr(controllers, "memory")))
        return NO_FIGURE;
    return tightest_in_ancestors(root, *controllers ? &version_1 : &version_2, rest, read);
}

static size_t within_cgroups(const char *root, size_t bound, bound_of *read)
{
    char *path = NULL;
    if (asprintf(&path, "%s/proc/self/cgroup", root) < 0)
        return bound;
    FILE *groups = fopen(path, "rec"); /* closed on exec, and no cancellation point */
    free(path);
    if (!groups)
        return bound;
    char *line = NULL;
    for (size_t length = 0; getline(&line, &length, groups) > 0;) {
        size_t here = bound_for_line(root, line, read);
        bound = MIN(bound, here);
    }
    free(line);
    fclose(groups);
    return bound;
}

size_t host_memory_size(const char *root)
{
    size_t size = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return within_cgroups(root, size, limit_of);
}

size_t host_memory_available(const char *root)
{
    size_t kibibytes = read_figure(root, "proc/meminfo", "MemAvailable:", NULL);
    return within_cgroups(root, kibibytes == NO_FIGURE ? NO_FIGURE : kibibytes << 10, available_in);
}
