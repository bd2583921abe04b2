#include "config/host_memory.h"

#include "config/cgroups.h"

#include <sys/param.h>
#include <unistd.h>

/* What each version of cgroups calls its files, and the page cache's lines in memory.stat. */
static const struct names {
    const char *limit, *usage, *active, *inactive;
} version_1 = {.limit = "memory.limit_in_bytes",
               .usage = "memory.usage_in_bytes",
               .active = "total_active_file ",
               .inactive = "total_inactive_file "},
  version_2 = {.limit = "memory.max",
               .usage = "memory.current",
               .active = "active_file ",
               .inactive = "inactive_file "};

static const struct names *names_in(const struct cgroup *group)
{
    return group->is_version_1 ? &version_1 : &version_2;
}

static size_t limit_of(const struct cgroup *group)
{
    return cgroup_figure(group, names_in(group)->limit) ?: NO_FIGURE;
}

static size_t available_in(const struct cgroup *group)
{
    const struct names *names = names_in(group);
    size_t limit = limit_of(group);
    size_t usage = limit == NO_FIGURE ? NO_FIGURE : cgroup_figure(group, names->usage);
    if (usage == NO_FIGURE)
        return limit;
    size_t page_cache =
        kernel_text_sum(group->folder, "memory.stat", names->active, names->inactive);
    usage -= page_cache == NO_FIGURE ? 0 : MIN(page_cache, usage);
    return limit - MIN(usage, limit);
}

size_t host_memory_size(const char *root)
{
    size_t size = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t limit = cgroups_least(root, "memory", limit_of);
    return MIN(size, limit);
}

size_t host_memory_available(const char *root)
{
    size_t kibibytes = kernel_text_sum(root, "proc/meminfo", "MemAvailable:", NULL);
    size_t in_cgroups = cgroups_least(root, "memory", available_in);
    return kibibytes == NO_FIGURE ? in_cgroups : MIN(kibibytes << 10, in_cgroups);
}
