#include "config/host_memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Closed on exec, and not a point where the thread can be cancelled in the middle of a hook. */
#define READ_MODE "rec"

/* The path is built on the heap, as the host may have made this thread's stack small. */
__attribute__((format(printf, 1, 2))) static FILE *open_path(const char *format, ...)
{
    va_list parts;
    char *path = NULL;
    va_start(parts, format);
    int length = vasprintf(&path, format, parts);
    va_end(parts);
    if (length < 0)
        return NULL;
    FILE *file = fopen(path, READ_MODE);
    free(path);
    return file;
}

/* Closes the file. */
static size_t read_limit(FILE *file)
{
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
        size_t here =
            read_limit(open_path("%s/sys/fs/cgroup%s%s/%s", root, hierarchy, group, name));
        limit = MIN(limit, here);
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
    FILE *groups = open_path("%s/proc/self/cgroup", root);
    if (!groups)
        return size;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, groups) > 0;) {
        size_t limit = limit_for_line(root, line);
        size = MIN(size, limit);
    }
    free(line);
    fclose(groups);
    return size;
}
