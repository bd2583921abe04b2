#include "interpose/state/registry.h"
#include "tests/reclaim/reclaim.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

size_t vacant(void)
{
    __typeof__(cuMemGetInfo_v2) *get_info = unhooked("cuMemGetInfo_v2");
    size_t bytes = 0;
    size_t total = 0;
    OK(get_info(&bytes, &total));
    return bytes;
}

void cycle_blocks(enum kind kind, size_t size)
{
    enum { COUNT = 8 };
    CUdeviceptr blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = allocate(kind, size / COUNT);
    for (int i = 0; i < COUNT; i++)
        OK(try_free(kind, blocks[i]));
}

/* On a crowded machine, two rounds can be too far apart to count. */
void cache(enum kind kind, size_t size)
{
    cycle_blocks(kind, size);
    for (int round = 0; round < 3 && cached(kind) < size; round++)
        cycle_blocks(kind, size);
}

size_t a_fifth(void)
{
    return vacant() / 5 / (16 * MIB) * (16 * MIB);
}

void skip_on_a_real_gpu(void)
{
    if (!gpu_is_simulated())
        check_skip("the case needs the simulated driver");
}

const char *entry_of(pid_t process)
{
    static char path[PATH_MAX];
    glob_t found;
    snprintf(path, sizeof path, REGISTRY_FOLDER "/" REGISTRY_PREFIX "%d.*", process);
    if (glob(path, 0, NULL, &found) != 0)
        return NULL;
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

/* A new entry is empty until its owner has written it, and a store to it would raise SIGBUS. */
struct process_entry *try_map_entry_of(pid_t process)
{
    const char *path = entry_of(process);
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0)
        return NULL;
    struct process_entry *entry = NULL;
    if (lseek(file, 0, SEEK_END) == sizeof *entry)
        entry = mmap(NULL, sizeof *entry, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(entry != MAP_FAILED);
    OK(close(file));
    return entry;
}

struct process_entry *map_entry_of(pid_t process)
{
    struct process_entry *entry = try_map_entry_of(process);
    CHECK(entry);
    return entry;
}

bool maps_an_entry(pid_t process)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "/proc/%d/maps", process);
    FILE *maps = fopen(line, "r");
    CHECK(maps);
    bool is_found = false;
    while (fgets(line, sizeof line, maps))
        is_found |= strstr(line, REGISTRY_FOLDER "/" REGISTRY_PREFIX) || strstr(line, "/SYSV");
    OK(fclose(maps));
    return is_found;
}
