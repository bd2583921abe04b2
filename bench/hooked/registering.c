/* Registering untouched memory, for which gpupool first asks the kernel what kind it is. */
#include "bench/hooked/groups.h"
#include "bench/hooked/timing.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAPPINGS = 40000, BUFFERS = 9 };
#define BUFFER_SIZE (16 * MIB)

static char *map(size_t size, int flags)
{
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static double time_registration(char *start, size_t size)
{
    double began = microseconds();
    OK(cu.MemHostRegister(start, size, 0));
    double time = microseconds() - began;
    OK(cu.MemHostUnregister(start));
    return time;
}

/* The other mappings lie below the buffers, so /proc/self/maps lists them all first. */
static void time_beside_mappings(void)
{
    size_t page = (size_t)getpagesize();
    size_t size = MAPPINGS * page + BUFFERS * BUFFER_SIZE;
    char *filler = map(size, MAP_PRIVATE);
    for (size_t i = 1; i < MAPPINGS; i += 2)
        OK(mprotect(filler + i * page, page, PROT_READ));
    double times[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
        times[i] = time_registration(filler + MAPPINGS * page + i * BUFFER_SIZE, BUFFER_SIZE);
    print_row("registering 16 MiB beside 40,000 mappings", median_of(times, BUFFERS));
    OK(munmap(filler, size));
}

static void time_shared_memory(void)
{
    /* The simulated host has less than 2 GiB. */
    size_t size = gpu_is_simulated() ? 64 * MIB : 2 * GIB;
    char *start = map(size, MAP_SHARED);
    print_row("registering 2 GiB of shared memory", time_registration(start, size));
    OK(munmap(start, size));
}

void time_registering(void)
{
    time_beside_mappings();
    time_shared_memory();
}
