/*
 * hooked [GROUP...]: times some calls of each family that gpupool hooks, through the driver's API.
 * Run it without and with the library. tests/bench/test_hooked.py fails if a family has no row.
 */
#include "bench/hooked/groups.h"
#include "bench/hooked/neighbours.h"
#include "tests/support/gpu.h"

#include <stdio.h>
#include <string.h>

/*
 * The groups always run in this order. The first two need an empty cache, and the third needs a
 * process that has not yet freed pinned memory.
 */
static struct group {
    const char *name;
    void (*run)(void);
    void (*run_before_cuda)(void);
    bool is_chosen;
} groups[] = {
    {.name = "neighbours", .run = time_beside_neighbours, .run_before_cuda = neighbours_start},
    {.name = "capacity", .run = time_capacity},
    {.name = "work", .run = time_work},
    {.name = "ordered", .run = time_stream_ordered},
    {.name = "memory", .run = time_memory},
    {.name = "contexts", .run = time_contexts},
    {.name = "lookups", .run = time_lookups},
    {.name = "registering", .run = time_registering},
    {.name = "checkpoint", .run = time_checkpoint},
};
enum { GROUP_COUNT = sizeof groups / sizeof *groups };

static bool choose(const char *name)
{
    for (int i = 0; i < GROUP_COUNT; i++) {
        if (strcmp(groups[i].name, name) == 0) {
            groups[i].is_chosen = true;
            return true;
        }
    }
    return false;
}

static int refuse(const char *name)
{
    fprintf(stderr, "There is no group %s. The groups are:", name);
    for (int i = 0; i < GROUP_COUNT; i++)
        fprintf(stderr, " %s", groups[i].name);
    fputc('\n', stderr);
    return 2;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!choose(argv[i]))
            return refuse(argv[i]);
    for (int i = 0; i < GROUP_COUNT; i++) {
        groups[i].is_chosen |= argc == 1;
        if (groups[i].is_chosen && groups[i].run_before_cuda)
            groups[i].run_before_cuda();
    }
    CHECK(gpu_load());
    gpu_use(0);
    for (int i = 0; i < GROUP_COUNT; i++)
        if (groups[i].is_chosen)
            groups[i].run();
    return 0;
}
