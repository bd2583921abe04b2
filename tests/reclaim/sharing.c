/* Pooled processes share a card as unpooled ones do. */
#include "interpose/state/registry.h"
#include "tests/reclaim/reclaim.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the neighbour has cached, and a size that fits only if it gives that back. */
static size_t reclaimable, too_much;

static struct neighbour start_with_cache(const char *setting)
{
    struct neighbour neighbour = neighbour_start(setting);
    reclaimable = a_fifth();
    CHECK_EQUAL(neighbour_do(neighbour, CACHE_DEVICE, reclaimable), reclaimable);
    too_much = vacant() / (2 * MIB) * (2 * MIB) + reclaimable / 2;
    return neighbour;
}

static CUresult try_too_much(void)
{
    CUdeviceptr block = 0;
    return cu.MemAlloc(&block, too_much) ?: cu.MemFree(block);
}

static void check_is_left_alone(struct neighbour neighbour)
{
    CHECK(available() < too_much);
    CHECK_EQUAL(try_too_much(), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_EQUAL(neighbour_do(neighbour, COUNT_DEVICE, 0), reclaimable);
}

CASE(a_neighbour_keeps_its_cache_until_it_is_needed)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    OK(cu.MemFree(allocate(ON_DEVICE, too_much - reclaimable)));
    CHECK_EQUAL(neighbour_do(neighbour, COUNT_DEVICE, 0), reclaimable);
    OK(try_too_much());
    CHECK_EQUAL(neighbour_do(neighbour, COUNT_DEVICE, 0), 0);
}

CASE(a_neighbours_cache_counts_as_free)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    size_t before = available();
    CHECK_EQUAL(before, vacant() + reclaimable);
    OK(neighbour_do(neighbour, TAKE, reclaimable / 8));
    CHECK_EQUAL(available(), before - reclaimable / 8);
    allocate(ON_DEVICE, available() - 64 * MIB);
}

CASE(a_neighbour_serves_calls_that_are_not_pooled)
{
    share_the_card(NULL);
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr block = 0;
    start_with_cache(NULL);
    OK(cu.MemAllocAsync(&block, too_much, NULL));
    OK(cu.MemFreeAsync(block, NULL) || cu.CtxSynchronize());
    start_with_cache(NULL);
    OK(cu.MemCreate(&handle, too_much, &properties, 0));
}

/* With a limit of its own, the neighbour keeps its cache while the card fills up. */
static void leave_nothing_but_the_cache(void)
{
    start_with_cache("GPUPOOL_DEVICE_CACHE_LIMIT=25%");
    allocate(ON_DEVICE, vacant() - 8 * MIB);
}

CASE(a_neighbour_serves_a_new_context)
{
    share_the_card(NULL);
    leave_nothing_but_the_cache();
    OK(cu.CtxSetCurrent(NULL));
    create_context(0);
}

CASE(a_neighbour_serves_a_new_process)
{
    share_the_card(NULL);
    leave_nothing_but_the_cache();
    OK(neighbour_do(neighbour_start(NULL), TAKE, reclaimable / 2));
}

CASE(a_neighbour_serves_managed_memory)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    CUdeviceptr block = 0;
    OK(cu.MemAllocManaged(&block, too_much, CU_MEM_ATTACH_GLOBAL));
    CHECK_EQUAL(neighbour_do(neighbour, COUNT_DEVICE, 0), 0);
}

/* The busy neighbour's release would wait for its kernel, and so cannot be counted on. */
CASE(a_neighbour_makes_no_release_that_could_wait)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct neighbour busy = start_with_cache("SIM_NO_MEMORY_POOLS=1");
    neighbour_do(busy, RUN_KERNEL, 0);
    check_is_left_alone(busy);
    struct neighbour idle = start_with_cache("SIM_NO_MEMORY_POOLS=1");
    CHECK_EQUAL(available(), vacant());
    OK(try_too_much());
    CHECK_EQUAL(neighbour_do(idle, COUNT_DEVICE, 0), 0);
}

CASE(a_neighbour_keeps_its_pinned_cache)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    CUdeviceptr block = 0;
    struct neighbour neighbour = neighbour_start("GPUPOOL_PINNED_CACHE_LIMIT=200M");
    neighbour_do(neighbour, CACHE_PINNED, 160 * MIB);
    CHECK_EQUAL(try_allocate(ON_HOST, &block, 1000 * MIB), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_EQUAL(neighbour_do(neighbour, COUNT_PINNED, 0), 160 * MIB);
}

CASE(a_neighbour_keeps_what_its_user_has_reserved)
{
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start("GPUPOOL_DEVICE_ARENA=128M");
    reclaimable = neighbour_do(neighbour, CACHE_DEVICE, 16 * MIB);
    too_much = vacant() + reclaimable / 2;
    check_is_left_alone(neighbour);
}

CASE(a_neighbour_that_is_resetting_is_awaited)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    neighbour_tell(start_with_cache("SIM_SLOW=cuDevicePrimaryCtxReset_v2"), RESET, 0);
    usleep(10000);
    OK(try_too_much());
}

CASE(a_cache_that_no_reclaimer_can_return_does_not_count)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    neighbour_do(neighbour, END_MAIN_THREAD, 0);
    AWAIT(available() == vacant());
    check_is_left_alone(neighbour);
}

CASE(a_cache_from_before_an_exec_does_not_count)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    neighbour_tell(neighbour, EXEC, 0);
    AWAIT(available() == vacant());
    map_entry_of(neighbour.process); /* as another visitor would */
    CHECK_EQUAL(available(), vacant());
    OK(unlink(entry_of(neighbour.process)));
}

CASE(a_neighbour_answers_beside_its_kernel)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    neighbour_do(neighbour, RUN_KERNEL, 0);
    allocate(ON_DEVICE, too_much);
    OK(kill(neighbour.process, SIGKILL));
    neighbour_reap(neighbour);
}

CASE(a_stopped_neighbour_is_given_up_until_it_goes_on)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    OK(kill(neighbour.process, SIGSTOP));
    CHECK_EQUAL(waitpid(neighbour.process, NULL, WUNTRACED), neighbour.process);
    /* Each attempt would take a second, if the first had not marked the request as overdue. */
    for (int i = 0; i < 400; i++)
        CHECK_EQUAL(try_too_much(), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_EQUAL(available(), vacant());
    OK(kill(neighbour.process, SIGCONT));
    AWAIT(vacant() > too_much);
}

static void *reap_late(void *neighbour)
{
    usleep(100000);
    neighbour_reap(*(const struct neighbour *)neighbour);
    return NULL;
}

static void check_waits_for_the_end_of(struct neighbour neighbour)
{
    pthread_t reaper = thread_start(reap_late, &neighbour);
    OK(try_too_much());
    thread_join(reaper);
    CHECK_EQUAL(available(), vacant() + cached(ON_DEVICE));
    CHECK(!entry_of(neighbour.process));
}

CASE(a_killed_neighbours_cache_is_awaited)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    OK(kill(neighbour.process, SIGKILL));
    check_waits_for_the_end_of(neighbour);
}

CASE(a_neighbour_returns_its_cache_before_a_slow_exit)
{
    share_the_card(NULL);
    neighbour_tell(start_with_cache("TEST_EXITS_SLOWLY=1"), EXIT, 0);
    AWAIT(vacant() > too_much);
}

CASE(a_neighbour_that_could_not_return_it_is_awaited)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache("SIM_STUCK=cuMemFreeAsync");
    neighbour_tell(neighbour, EXIT, 0);
    OK(waitid(P_PID, (id_t)neighbour.process, &(siginfo_t){0}, WEXITED | WNOWAIT));
    check_waits_for_the_end_of(neighbour);
}

CASE(a_process_that_exits_alone_leaves_no_entry)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start("SIM_CARD=");
    neighbour_do(neighbour, CACHE_DEVICE, 64 * MIB);
    CHECK(entry_of(neighbour.process));
    map_entry_of(neighbour.process); /* as a visitor might, at that moment */
    neighbour_tell(neighbour, EXIT, 0);
    OK(waitid(P_PID, (id_t)neighbour.process, &(siginfo_t){0}, WEXITED | WNOWAIT));
    CHECK(!entry_of(neighbour.process));
}

CASE(gpus_are_told_apart_by_uuid)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache("CUDA_VISIBLE_DEVICES=1,0");
    check_is_left_alone(neighbour);
    gpu_use(1);
    too_much = vacant() + reclaimable / 2;
    OK(try_too_much());
}

CASE(a_neighbour_with_no_cache_is_not_woken)
{
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start(NULL);
    OK(neighbour_do(neighbour, TAKE, 64 * MIB));
    too_much = vacant() + 32 * MIB;
    CHECK_EQUAL(try_too_much(), CUDA_ERROR_OUT_OF_MEMORY);
    CHECK(!entry_of(neighbour.process));
}

CASE(another_user_is_no_neighbour)
{
    skip_on_a_real_gpu();
    if (getuid() != 0 && !getenv("TEST_AS_NOBODY"))
        check_skip("the case needs root");
    share_the_card("GPUPOOL_IDLE_RELEASE=never");
    struct neighbour stranger = start_with_cache("TEST_AS_NOBODY=1");
    check_is_left_alone(stranger);
    struct stat status;
    OK(stat(entry_of(stranger.process), &status));
    CHECK_EQUAL(status.st_mode & ACCESSPERMS, 0600);
    OK(chmod(entry_of(stranger.process), 0666));
    check_is_left_alone(stranger);

    cache(ON_DEVICE, 64 * MIB);
    CHECK_EQUAL(neighbour_do(stranger, TAKE, vacant() + reclaimable + 32 * MIB),
                CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_EQUAL(cached(ON_DEVICE), 64 * MIB);
    OK(unlink(entry_of(stranger.process)));
}

static void check_carries_on_alone(const char *setting)
{
    struct neighbour loner = start_with_cache(setting);
    check_is_left_alone(loner);
    OK(neighbour_do(loner, TAKE, too_much));
    CHECK(!entry_of(loner.process));
}

CASE(without_shared_memory_a_process_carries_on_alone)
{
    share_the_card(NULL);
    check_carries_on_alone("TEST_WITHOUT_SHARED_MEMORY=1");
}

CASE(sharing_can_be_turned_off)
{
    share_the_card(NULL);
    check_carries_on_alone("GPUPOOL_SHARING=off");
}

/* systemd removes a user's files from /dev/shm when they log out. */
CASE(an_entry_that_was_removed_is_published_again)
{
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    OK(unlink(entry_of(neighbour.process)));
    AWAIT(available() == vacant() + reclaimable);
    OK(try_too_much());
}

CASE(an_entry_that_was_never_written_is_removed)
{
    char path[] = REGISTRY_FOLDER "/" REGISTRY_PREFIX "0.XXXXXX";
    int file = mkstemp(path);
    OK(futimens(file, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}) || close(file));
    available();
    CHECK(access(path, F_OK) != 0);
}

CASE(sharing_survives_a_change_of_user)
{
    if (getuid() != 0)
        check_skip("the case needs root");
    share_the_card(NULL);
    struct neighbour neighbour = start_with_cache(NULL);
    OK(neighbour_do(neighbour, BECOME_NOBODY, 0) || setuid(NOBODY));
    AWAIT(available() == vacant() + reclaimable);
    OK(try_too_much());
}

/* The release takes 32 calls of 0.1 s each. */
CASE(a_neighbour_that_is_at_work_is_awaited)
{
    skip_on_a_real_gpu();
    share_the_card(NULL);
    struct neighbour neighbour = neighbour_start("SIM_SLOW=cuMemFreeAsync");
    for (size_t size = 16 * MIB; size <= 64 * MIB; size += 16 * MIB)
        neighbour_do(neighbour, CACHE_DEVICE, size);
    allocate(ON_DEVICE, vacant() + neighbour_do(neighbour, COUNT_DEVICE, 0) - 2 * MIB);
}

CASE(a_forked_child_takes_no_part)
{
    share_the_card("GPUPOOL_IDLE_RELEASE=never");
    struct neighbour neighbour = neighbour_start(NULL);
    reclaimable = a_fifth();
    cache(ON_DEVICE, reclaimable);
    pid_t child = fork();
    if (child == 0) {
        pause();
        _exit(0);
    }
    AWAIT(maps_an_entry(getpid()) && !maps_an_entry(child));
    OK(kill(child, SIGKILL));
    OK(neighbour_do(neighbour, TAKE, vacant() + reclaimable / 2));
}

/* The first word and the UUID are spared, or the rest would never be read. */
static void damage(struct process_entry *entry, uint64_t *seed)
{
    _Atomic uint64_t *words[] = {&entry->settles_at, &entry->gpus[0].reclaimable.bytes,
                                 &entry->gpus[0].reclaimable.ready_bytes,
                                 &entry->gpus[0].reclaimable.asked_at};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        *words[i] = random_below(seed, 1UL << 40) << random_below(seed, 25);
    entry->wake_futex = (uint32_t)random_below(seed, UINT32_MAX);
    entry->seen_at = random_below(seed, 1UL << 40) << 24;
    entry->is_working = (uint32_t)random_below(seed, 2);
}

/* Earlier damage can pass for a request, at which the owner returns its cache and its entry. */
static struct process_entry *map_entry_or_cache_again(pid_t owner, struct neighbour neighbour)
{
    struct process_entry *entry = NULL;
    for (int tries = 0; !(entry = try_map_entry_of(owner)); tries++, usleep(10000)) {
        CHECK(tries < 1000);
        if (owner == neighbour.process)
            neighbour_do(neighbour, CACHE_DEVICE, reclaimable);
        else
            cache(ON_DEVICE, 16 * MIB);
    }
    return entry;
}

CASE(a_damaged_entry_is_harmless)
{
    share_the_card("GPUPOOL_IDLE_RELEASE=never");
    struct neighbour neighbour = start_with_cache(NULL);
    uint64_t seed = 1;
    for (int round = 0; round < 30; round++) {
        cache(ON_DEVICE, 16 * MIB);
        damage(map_entry_or_cache_again(round % 2 ? getpid() : neighbour.process, neighbour),
               &seed);
        CUresult result = try_too_much();
        CHECK(result == CUDA_SUCCESS || result == CUDA_ERROR_OUT_OF_MEMORY);
        CHECK(available() >= too_much - reclaimable);
        neighbour_do(neighbour, CACHE_DEVICE, reclaimable);
    }
    AWAIT(try_too_much() == CUDA_SUCCESS);

    neighbour_do(neighbour, CACHE_DEVICE, reclaimable);
    unsigned char *bytes = (unsigned char *)map_entry_or_cache_again(neighbour.process, neighbour);
    for (size_t i = 0; i < sizeof(struct process_entry); i++)
        bytes[i] = (unsigned char)random_below(&seed, 256);
    OK(neighbour_do(neighbour, TAKE, vacant() + reclaimable / 2));
    AWAIT(!entry_of(neighbour.process));
}
