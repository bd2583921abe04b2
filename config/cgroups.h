/* The limits that the process's control groups set. `root` is "" outside tests. */
#pragma once

#include "base/kernel_text.h"

#include <stdbool.h>

struct cgroup {
    const char *folder;
    bool is_version_1;
};

/* Gives a bound from the files of one cgroup, or NO_FIGURE. */
typedef size_t cgroup_bound(const struct cgroup *group);

/* The least bound over the process's cgroup and its ancestors, or NO_FIGURE. */
size_t cgroups_least(const char *root, const char *controller, cgroup_bound *read);

/* The whole cores that the CPU quota allows, or NO_FIGURE. */
size_t cgroups_cpu_quota(const char *root);

/* The number in one of a cgroup's files, or NO_FIGURE. */
size_t cgroup_figure(const struct cgroup *group, const char *name);
