#include "config/host_memory.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Closed on exec, and not a point where the thread can be cancelled in the middle of a hook. */
#define READ_MODE "rec"

static size_t read_limit(const char *path)
{
    FILE *file = fopen(path, READ_MODE);
    if (!file)
        return SIZE_MAX;
    char text[32];
    size_t limit = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : SIZE_MAX; /* "max" reads as 0 */
}

/* Any ancestor may set the limit, and a container sees only the last levels of its path. */
static size_t tightest_limit(const char *root, const char *hierarchy, char *group, const char *name)
{
    size_t limit = SIZE_MAX;
    for (;;) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root, hierarchy, group, name) <
            PATH_MAX) {
            size_t here = read_limit(path);
            limit = MIN(limit, here);
        }
        char *slash = strrchr(group, '/');
        if (!slash)
            return limit;
        *slash = '\0';
    }
}

/* A line reads "0::/group" for cgroup v2, and "7:memory:/group" for v1. */
static size_t limit_for_line(const char *root, char *line)
{
    line[strcspn(line, "\n")] = '\0';
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":");
    if (!rest)
        return SIZE_MAX;
    if (!*controllers)
        return tightest_limit(root, "", rest, "memory.max");
    if (strstr(controllers, "memory"))
        return tightest_limit(root, "/memory", rest, "memory.limit_in_bytes");
    return SIZE_MAX;
}

size_t host_memory_size(const char *root)
{
    size_t size = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(text, READ_MODE);
    if (!groups)
        return size;
    while (fgets(text, sizeof text, groups)) {
        size_t limit = limit_for_line(root, text);
        size = MIN(size, limit);
    }
    fclose(groups);
    return size;
}
