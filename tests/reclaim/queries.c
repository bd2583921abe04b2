/*
 * Frequent queries keep the neighbours' entries mapped, and are as exact as any. The program stands
 * in for two of the C library's functions, to count listings and to play a coarse clock.
 */
#include "interpose/state/registry.h"
#include "tests/reclaim/reclaim.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CACHE (32 * MIB)

static _Thread_local int listings;
static atomic_bool has_whole_seconds;

EXPORT DIR *opendir(const char *path)
{
    listings += strcmp(path, REGISTRY_FOLDER) == 0;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? NULL : fdopendir(folder);
}

EXPORT int stat(const char *path, struct stat *status)
{
    int result = fstatat(AT_FDCWD, path, status, 0);
    if (has_whole_seconds)
        status->st_ctim.tv_nsec = 0;
    return result;
}

static int listings_of_queries(int count)
{
    listings = 0;
    for (int i = 0; i < count; i++)
        available();
    return listings;
}

/* Any other process on the machine can change the folder, and so cause a listing. */
static void ask_until_nothing_is_listed(void)
{
    AWAIT(listings_of_queries(50) == 0);
}

static struct neighbour start_with_cache(void)
{
    struct neighbour neighbour = neighbour_start(NULL);
    CHECK_EQUAL(neighbour_do(neighbour, CACHE_DEVICE, CACHE), CACHE);
    return neighbour;
}

CASE(frequent_queries_list_nothing_and_count_each_change_at_once)
{
    share_the_card(NULL);
    struct neighbour first = neighbour_start(NULL);
    ask_until_nothing_is_listed();
    neighbour_do(first, CACHE_DEVICE, CACHE);
    CHECK_EQUAL(available(), vacant() + CACHE);
    ask_until_nothing_is_listed();
    OK(neighbour_do(first, TAKE, CACHE / 8));
    CHECK_EQUAL(available(), vacant() + CACHE / 8 * 7);
    start_with_cache();
    ask_until_nothing_is_listed();
    cache(ON_DEVICE, CACHE);
    CHECK_EQUAL(available(), vacant() + CACHE / 8 * 23);
}

CASE(frequent_queries_do_not_count_a_killed_neighbours_memory_twice)
{
    share_the_card(NULL);
    for (size_t round = 0; round < 4; round++) {
        struct neighbour neighbour = start_with_cache();
        ask_until_nothing_is_listed();
        size_t before = vacant();
        OK(kill(neighbour.process, SIGKILL));
        neighbour_reap(neighbour);
        AWAIT(vacant() > before);
        /* The figure may then have fallen in all. */
        if (round % 2)
            allocate(ON_DEVICE, vacant() - before + 2 * MIB);
        size_t figure = available();
        CHECK(figure <= vacant());
    }
}

CASE(occasional_queries_leave_no_mapping_and_start_no_thread)
{
    share_the_card(NULL);
    start_with_cache();
    for (int i = 0; i < 8; i++) {
        CHECK_EQUAL(available(), vacant() + CACHE);
        CHECK(!maps_an_entry(getpid()));
    }
}

static void *ask_for_a_while(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    for (int i = 0; i < 2000; i++)
        CHECK_EQUAL(available(), vacant() + CACHE);
    return unused;
}

CASE(the_mappings_of_frequent_queries_go_when_the_queries_end)
{
    share_the_card(NULL);
    start_with_cache();
    pthread_t other = thread_start(ask_for_a_while, NULL);
    ask_for_a_while(NULL);
    thread_join(other);
    ask_until_nothing_is_listed();
    AWAIT(!maps_an_entry(getpid()));
}

CASE(a_forked_child_has_no_mapping_of_its_parents_queries)
{
    share_the_card(NULL);
    start_with_cache();
    ask_until_nothing_is_listed();
    pid_t child = fork();
    if (child == 0) {
        pause();
        _exit(0);
    }
    for (int polls = 0; polls < 5000 && maps_an_entry(child); polls++)
        usleep(1000);
    bool has_mapping = maps_an_entry(child);
    OK(kill(child, SIGKILL));
    CHECK(!has_mapping);
}

CASE(frequent_queries_of_a_confined_process_leave_no_mapping)
{
    share_the_card(NULL);
    start_with_cache();
    forbid_system_call(SYS_clone, SECCOMP_RET_KILL_PROCESS);
    forbid_system_call(SYS_clone3, SECCOMP_RET_KILL_PROCESS);
    listings_of_queries(200);
    CHECK(available() == vacant() + CACHE && !maps_an_entry(getpid()));
    _exit(0); /* a leak checker would start a thread */
}

CASE(frequent_queries_count_no_neighbour_of_an_earlier_user)
{
    if (getuid() != 0)
        check_skip("the case needs root");
    share_the_card(NULL);
    start_with_cache();
    ask_until_nothing_is_listed();
    OK(seteuid(NOBODY));
    size_t figure = available();
    OK(seteuid(0));
    CHECK_EQUAL(figure, vacant());
}

/* Makes a copy of the entry in the two steps that a process takes, with `between` between them. */
static void check_a_copy_counts(const struct process_entry *entry, void (*between)(void))
{
    char path[] = REGISTRY_FOLDER "/" REGISTRY_PREFIX "0.XXXXXX";
    int file = mkstemp(path);
    OK(fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}));
    if (between)
        between();
    CHECK_EQUAL(write(file, entry, sizeof *entry), sizeof *entry);
    size_t figure = available();
    OK(unlink(path) || close(file));
    CHECK_EQUAL(figure, vacant() + 2 * CACHE);
    CHECK_EQUAL(available(), vacant() + CACHE);
}

static void ask_after_a_tick(void)
{
    usleep(20000);
    listings_of_queries(50);
}

CASE(an_entry_that_is_written_after_a_listing_is_counted)
{
    share_the_card(NULL);
    const struct process_entry *entry = map_entry_of(start_with_cache().process);
    for (int round = 0; round < 5; round++)
        check_a_copy_counts(entry, ask_after_a_tick);
}

CASE(changes_of_the_registry_within_one_tick_of_its_clock_are_counted)
{
    share_the_card(NULL);
    const struct process_entry *entry = map_entry_of(start_with_cache().process);
    has_whole_seconds = true;
    for (int round = 0; round < 100; round++)
        check_a_copy_counts(entry, NULL);
}
