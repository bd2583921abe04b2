#include "config/cgroups.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

size_t cgroup_figure(const struct cgroup *group, const char *name)
{
    return kernel_text_sum(group->folder, name, "", NULL);
}

/* Any ancestor may set the limit, and a container sees only the last levels of its path. */
static size_t least_in_ancestors(const char *root, const char *hierarchy, const char *path,
                                 cgroup_bound *read)
{
    char *folder = NULL;
    int length = asprintf(&folder, "%s/sys/fs/cgroup/%s%s", root, hierarchy, path);
    if (length < 0)
        return NO_FIGURE;
    char *levels = folder + length - strlen(path);
    struct cgroup group = {.folder = folder, .is_version_1 = *hierarchy};
    size_t bound = read(&group);
    for (char *slash = NULL; (slash = strrchr(levels, '/'));) {
        *slash = '\0';
        size_t here = read(&group);
        bound = MIN(bound, here);
    }
    free(folder);
    return bound;
}

static bool is_listed(const char *controller, char *controllers)
{
    for (const char *name = NULL; (name = strsep(&controllers, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

/* A line reads "0::/group" for cgroup v2, and "7:cpu,cpuacct:/group" for v1. */
static size_t bound_for_line(const char *root, const char *controller, char *line,
                             cgroup_bound *read)
{
    line[strcspn(line, "\n")] = '\0';
    char *path = line;
    strsep(&path, ":");
    char *controllers = strsep(&path, ":");
    if (!path)
        return NO_FIGURE;
    if (!*controllers)
        return least_in_ancestors(root, "", path, read);
    return is_listed(controller, controllers) ? least_in_ancestors(root, controller, path, read)
                                              : NO_FIGURE;
}

size_t cgroups_least(const char *root, const char *controller, cgroup_bound *read)
{
    FILE *groups = kernel_text_open(root, "proc/self/cgroup");
    if (!groups)
        return NO_FIGURE;
    size_t bound = NO_FIGURE;
    char *line = NULL;
    for (size_t length = 0; getline(&line, &length, groups) > 0;) {
        size_t here = bound_for_line(root, controller, line, read);
        bound = MIN(bound, here);
    }
    free(line);
    fclose(groups);
    return bound;
}

/* The file has the quota and then the period. A quota of "max" leaves the period 0. */
static void read_cpu_max(const struct cgroup *group, size_t *quota, size_t *period)
{
    FILE *file = kernel_text_open(group->folder, "cpu.max");
    char line[64];
    if (file && fgets(line, sizeof line, file)) {
        char *rest = NULL;
        *quota = strtoul(line, &rest, 10);
        *period = strtoul(rest, NULL, 10);
    }
    if (file)
        fclose(file);
}

/* Version 1 writes -1 for no quota, which reads as NO_FIGURE. */
static size_t cores_of(const struct cgroup *group)
{
    size_t quota = NO_FIGURE;
    size_t period = 0;
    if (group->is_version_1) {
        quota = cgroup_figure(group, "cpu.cfs_quota_us");
        period = cgroup_figure(group, "cpu.cfs_period_us");
    } else {
        read_cpu_max(group, &quota, &period);
    }
    return quota == NO_FIGURE || period == 0 ? NO_FIGURE : quota / period;
}

size_t cgroups_cpu_quota(const char *root)
{
    return cgroups_least(root, "cpu", cores_of);
}
