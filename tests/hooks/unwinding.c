/* The unwinder must agree with glibc's on sound stacks, and must survive any other. */
#include "report/stacks/thread_stack.h"
#include "report/stacks/unwind.h"
#include "tests/stacks/odd_frames.h"
#include "tests/support/check.h"

#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static void
/* After a call, keeps it from becoming a jump and the data from being optimised away. */
#define KEEP(data) __asm__ volatile("" : : "r"(data) : "memory")

enum { DEPTH = 64, KINDS = 5, LEVELS = 6 };

static _Atomic unsigned system_calls;
static _Thread_local bool is_in_handler;

long __real_syscall(long number, long a, long b, long c, long d);
long __wrap_syscall(long number, long a, long b, long c, long d);
long __wrap_syscall(long number, long a, long b, long c, long d)
{
    system_calls++;
    return __real_syscall(number, a, b, c, d);
}

FRAME compare(void)
{
    struct found_frame frames[DEPTH];
    void *expected[DEPTH + 1];
    size_t count = unwind(CALL_SITE, frames, DEPTH);
    size_t total = (size_t)backtrace(expected, DEPTH + 1);
    CHECK_EQUAL(count, total - 1);
    for (size_t i = 0; i < count; i++) {
        struct frame frame = frame_returning_to((uintptr_t)expected[i + 1]);
        CHECK(frames[i].frame.module == frame.module);
        CHECK_EQUAL(frames[i].frame.offset, frame.offset);
        CHECK(i == 0 || is_in_handler || frames[i].position > frames[i - 1].position);
    }
}

/* The digits of `path` choose the frames, so different stacks meet at the same addresses. */
static void descend(uint64_t path);

FRAME plain(uint64_t path)
{
    descend(path);
    KEEP(path);
}

FRAME twin(uint64_t path)
{
    descend(path);
    KEEP(~path);
}

FRAME growing(uint64_t path)
{
    char *buffer = alloca(16 + path % 7 * 16);
    KEEP(buffer);
    descend(path);
    KEEP(buffer);
}

FRAME aligned(uint64_t path)
{
    _Alignas(64) char buffer[64];
    char *more = alloca(16 + path % 3 * 16);
    KEEP(buffer);
    descend(path);
    KEEP(more);
}

/* Has so much to keep across its call that the frame pointer's register is used for it too. */
FRAME crowded(uint64_t path)
{
    uint64_t a = path, b = path, c = path, d = path, e = path, f = path; // NOLINT(readability-*)
    __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
    descend(path);
    __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f));
}

static void descend(uint64_t path)
{
    static void (*const kinds[KINDS])(uint64_t) = {plain, twin, growing, aligned, crowded};
    if (path == 0)
        compare();
    else
        kinds[path % KINDS](path / KINDS);
    KEEP(path);
}

static void *wander(void *unused)
{
    uint64_t seed = 1;
    descend(KINDS + 2);
    thread_stack_learn();
    for (int i = 0; i < 3000; i++)
        descend(random_below(&seed, (uint64_t)1 << random_below(&seed, 2 * LEVELS + 1)));
    return unused;
}

static void compare_below(void)
{
    descend(1 + KINDS * 3);
}

static void compare_in_unusual_frames(void)
{
    call_with_base_register(compare_below, 0);
    call_with_expression(compare_below, 0);
}

/* Unwinds from more return addresses than the unwinder remembers. */
static void overflow_the_table(void)
{
    call_from_many_places(compare);
}

static void on_signal(int number)
{
    is_in_handler = true;
    descend((uint64_t)number);
    CHECK(unwind_finds_signal());
    is_in_handler = false;
}

static void compare_in_handlers(void)
{
    static char stack[1 << 18];
    CHECK(!unwind_finds_signal());
    OK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
        OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags},
                     NULL));
        for (volatile int i = 0; i < 3; i++)
            OK(raise(SIGUSR1));
    }
}

static volatile sig_atomic_t ticks;

static void on_tick(int number)
{
    (void)number;
    compare();
    ticks++;
}

/* A timer finds prologues, epilogues and functions that have no frame. */
static void compare_at_any_instruction(void)
{
    is_in_handler = true;
    OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL));
    for (int i = 0; i < 200; i++) {
        OK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL));
        while (ticks == i)
            KEEP(strtol("1234", NULL, 10));
    }
    is_in_handler = false;
}

FRAME walk_in_every_way(void)
{
    struct found_frame frames[DEPTH];
    struct registers registers[DEPTH];
    for (int i = 0; i < 2; i++)
        CHECK(unwind(CALL_SITE, frames, DEPTH) <= DEPTH);
    CHECK(unwind_registers(CALL_SITE, registers, DEPTH) <= DEPTH);
    KEEP(unwind_finds_signal());
    KEEP(unwind_finds_variable((uintptr_t)&ticks));
}

FRAME find_the_caller(void)
{
    struct found_frame frames[DEPTH];
    struct registers registers[DEPTH];
    CHECK(unwind(CALL_SITE, frames, DEPTH) >= 1 && frames[0].frame.module->is_program);
    CHECK(unwind_registers(CALL_SITE, registers, DEPTH) >= 1);
    CHECK(unwind_finds_variable((uintptr_t)frames) && !unwind_finds_variable((uintptr_t)&ticks));
}

static void walk_and_find_the_caller(void)
{
    walk_in_every_way();
    find_the_caller();
    KEEP(0);
}

static void *walk_odd_frames(void *unused)
{
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < ODD_FRAME_COUNT; i++)
            call_from_odd_frame(i, walk_and_find_the_caller);
        thread_stack_learn();
    }
    return unused;
}

struct range {
    uint8_t *start, *end;
};

/* The program's index of its tables comes before them, in the same segment. */
static int unprotect_tables(struct dl_phdr_info *info, size_t size, void *data)
{
    struct range *tables = data;
    uintptr_t index = mapping_at((uintptr_t)compare).frame_index;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type != PT_LOAD || index - start >= part->p_memsz)
            continue;
        tables->start = (uint8_t *)index; // NOLINT(performance-no-int-to-ptr)
        tables->end = tables->start + (start + part->p_memsz - index);
        uint8_t *page = tables->start - index % (size_t)getpagesize();
        OK(mprotect(page, (size_t)(tables->end - page), PROT_READ | PROT_WRITE | PROT_EXEC));
    }
    return size > 0;
}

static void walk_with_damaged_tables(void)
{
    struct range tables = {0};
    dl_iterate_phdr(unprotect_tables, &tables);
    size_t size = (size_t)(tables.end - tables.start);
    uint8_t *sound = memcpy(malloc(size), tables.start, size);
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        for (size_t i = 0; i < size / 64; i++)
            tables.start[random_below(&seed, size)] = (uint8_t)random_below(&seed, 256);
        call_with_expression(walk_in_every_way, 0);
        memcpy(tables.start, sound, size);
    }
    free(sound);
}

static void known_steps_need_no_system_call(void)
{
    for (volatile int i = 0; i < 100; i++) {
        system_calls = i == 1 ? 0 : system_calls;
        descend(2 + KINDS * (0 + KINDS * 4));
        CHECK_EQUAL(system_calls > 0, i == 0);
    }
}

int main(void)
{
    pthread_t thread = 0;
    wander(NULL);
    OK(pthread_create(&thread, NULL, wander, NULL));
    OK(pthread_join(thread, NULL));
    compare_in_unusual_frames();
    compare_in_handlers();
    compare_at_any_instruction();
    overflow_the_table();
    known_steps_need_no_system_call();

    walk_odd_frames(NULL);
    OK(pthread_create(&thread, NULL, walk_odd_frames, NULL));
    OK(pthread_join(thread, NULL));
    walk_with_damaged_tables();
    return 0;
}
