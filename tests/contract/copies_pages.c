/* How a copy treats the program's pages: which it touches, where it faults, and what it leaves. */
#include "tests/contract/copies.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t page;
static _Thread_local volatile sig_atomic_t own_faults;
static _Atomic int all_faults;

/* Allows the access, as a garbage collector's barrier does. */
static void mend(int number, siginfo_t *fault, void *unused)
{
    (void)number, (void)unused;
    own_faults++;
    all_faults++;
    OK(mprotect(host_pointer((uintptr_t)fault->si_addr / page * page), page,
                PROT_READ | PROT_WRITE));
}

static void protect(const struct trial *trial, size_t offset)
{
    page = (size_t)getpagesize();
    OK(mprotect(trial->copy.host + offset, page,
                trial->copy.direction == COPY_UP ? PROT_NONE : PROT_READ));
}

static void check_mending(enum copy_direction direction)
{
    static const enum form forms[] = {TYPED, FLAT, SOLID_ARRAY};
    struct bench bench = bench_open();
    OK(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = mend, .sa_flags = SA_SIGINFO}, NULL));
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        struct trial trial = prepare(&bench, forms[i], direction, in_stream(gpu_stream()));
        own_faults = 0;
        all_faults = 0;
        protect(&trial, MIB);
        protect(&trial, 3 * MIB);
        protect(&trial, 4 * MIB + 512 * KIB);
        OK(copy_try(&trial.copy));
        CHECK_EQUAL(all_faults, 3);
        CHECK_EQUAL(own_faults, 3);
        CHECK(trial_has_arrived(&trial));
    }
}

CASE(copies_up_fault_in_the_caller_whose_handler_may_mend_it)
{
    check_mending(COPY_UP);
}

CASE(copies_down_fault_in_the_caller_whose_handler_may_mend_it)
{
    check_mending(COPY_DOWN);
}

static struct trial prepare_to_crash(enum copy_direction direction)
{
    struct bench bench = bench_open();
    OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
    signal(SIGSEGV, SIG_DFL); /* in place of a sanitizer's handler */
    return prepare(&bench, TYPED, direction, (struct manner){0});
}

static void upload_across_a_hole(void)
{
    struct trial trial = prepare_to_crash(COPY_UP);
    OK(munmap(trial.copy.host + 3 * MIB, (size_t)getpagesize()));
    copy_try(&trial.copy);
}

static void download_into_a_read_only_page(void)
{
    struct trial trial = prepare_to_crash(COPY_DOWN);
    protect(&trial, 3 * MIB);
    copy_try(&trial.copy);
}

static void check_crashes(void (*body)(void))
{
    int status = status_of_child(body);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

CASE(copies_from_unmapped_memory_crash)
{
    check_crashes(upload_across_a_hole);
}

CASE(copies_to_read_only_memory_crash)
{
    check_crashes(download_into_a_read_only_page);
}

static void protect_gaps(const struct copy *copy, int protection)
{
    for (size_t y = 0; y < copy->height; y++)
        OK(mprotect(copy->host + y * copy->on_host.pitch + copy->width,
                    copy->on_host.pitch - copy->width, protection));
}

CASE(copies_do_not_touch_the_gaps_between_rows)
{
    const size_t width = 256 * KIB;
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(&bench, FLAT, direction, (struct manner){0});
        trial.copy.width = width;
        trial.copy.height = 18;
        trial.copy.on_host = (struct copy_placement){.pitch = width + (size_t)getpagesize()};
        trial.copy.on_device = (struct copy_placement){.pitch = width};
        protect_gaps(&trial.copy, PROT_NONE);
        OK(copy_try(&trial.copy));
        protect_gaps(&trial.copy, PROT_READ | PROT_WRITE);
        CHECK(trial_has_arrived(&trial));
    }
}

/* Advice on a part of the buffer would split its mapping, so the mapping must be the whole. */
static char *flags_of_buffer(const unsigned char *buffer)
{
    char range[64];
    snprintf(range, sizeof range, "%08" PRIxPTR "-%08" PRIxPTR " ", (uintptr_t)buffer,
             (uintptr_t)buffer + BUFFER_SIZE);
    FILE *file = fopen("/proc/self/smaps", "re");
    char *line = NULL;
    size_t room = 0;
    CHECK(file);
    do
        CHECK(getline(&line, &room, file) > 0);
    while (strstr(line, range) != line);
    do
        CHECK(getline(&line, &room, file) > 0);
    while (!strstr(line, "VmFlags:"));
    fclose(file);
    return line;
}

CASE(copies_leave_no_advice_on_a_mapping)
{
    struct bench bench = bench_open();
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(&bench, TYPED, direction, (struct manner){0});
        trial.copy.host = trial_map(BUFFER_SIZE);
        char *before = flags_of_buffer(trial.copy.host);
        OK(copy_try(&trial.copy));
        char *after = flags_of_buffer(trial.copy.host);
        OK(strcmp(before, after));
        free(before);
        free(after);
    }
}

/* Threads that exist by then have no rights to a new key. A host without keys gives -1. */
CASE(copies_use_the_callers_rights_to_a_protection_key)
{
    struct bench bench = bench_open();
    int key = pkey_alloc(0, 0);
    OK(pkey_mprotect(bench.host, BUFFER_SIZE, PROT_READ | PROT_WRITE, key));
    for (int round = 0; round < 8; round++)
        check_both_directions(&bench, TYPED, (struct manner){0});
}
