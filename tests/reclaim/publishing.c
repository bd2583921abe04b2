/*
 * A free that leaves a cache returns only once neighbours can see it. The program stands in for two
 * of the C library's functions, to delay the making and the removal of its registry entry.
 */
#include "base/prefix.h"
#include "base/timeouts.h"
#include "interpose/state/registry.h"
#include "tests/reclaim/reclaim.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_bool delays_making, delays_removal;
static atomic_bool is_delayed, is_stuck;

static void delay_if_own_entry(const char *path)
{
    char start[64];
    snprintf(start, sizeof start, REGISTRY_FOLDER "/" REGISTRY_PREFIX "%d.", getpid());
    if (!starts_with(path, start) || is_delayed)
        return;
    is_delayed = true;
    usleep(30000);
    AWAIT(!is_stuck);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT int mkostemp(char *path, int flags)
{
    if (delays_making)
        delay_if_own_entry(path);
    return mkostemps(path, 0, flags);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT int unlink(const char *path)
{
    int result = unlinkat(AT_FDCWD, path, 0);
    if (delays_removal)
        delay_if_own_entry(path);
    return result;
}

/* On a crowded machine, the free may have given up waiting. */
static void free_during_the_delay(CUdeviceptr block)
{
    AWAIT(is_delayed);
    uint64_t began = clock_nanoseconds();
    OK(cu.MemFree(block));
    CHECK(entry_of(getpid()) || clock_nanoseconds() - began >= RELEASE_TIMEOUT);
}

CASE(a_free_waits_while_the_entry_is_withdrawn)
{
    CUdeviceptr block = allocate(ON_DEVICE, 4 * MIB);
    delays_removal = true;
    OK(cu.MemFree(allocate(ON_DEVICE, 4 * MIB)));
    free_during_the_delay(block);
}

CASE(a_free_waits_while_another_thread_publishes_the_entry)
{
    CUdeviceptr first = allocate(ON_DEVICE, 4 * MIB);
    CUdeviceptr second = allocate(ON_DEVICE, 4 * MIB);
    delays_making = true;
    pthread_t thread = thread_start(free_device_block, host_pointer(first));
    free_during_the_delay(second);
    thread_join(thread);
}

/* On a crowded machine a few frees take as long without a wait. */
CASE(frees_wait_once_in_all_for_a_thread_that_is_stuck_in_publishing)
{
    enum { FREE_COUNT = 10 };
    CUdeviceptr first = allocate(ON_DEVICE, 4 * MIB);
    delays_making = is_stuck = true;
    pthread_t thread = thread_start(free_device_block, host_pointer(first));
    AWAIT(is_delayed);
    int waits = 0;
    for (int i = 0; i < FREE_COUNT; i++) {
        uint64_t began = clock_nanoseconds();
        OK(cu.MemFree(allocate(ON_DEVICE, 4 * MIB)));
        waits += clock_nanoseconds() - began >= RELEASE_TIMEOUT;
    }
    is_stuck = false;
    thread_join(thread);
    CHECK(waits <= FREE_COUNT / 2);
}
