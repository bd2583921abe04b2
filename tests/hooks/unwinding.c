/* The unwinder that remembers its steps must agree with glibc's, which does not. */
#include "report/unwind.h"
#include "tests/support/check.h"

#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <unwind.h>

#define FRAME __attribute__((noinline)) static void
/* After a call, keeps it from becoming a jump and the data from being optimised away. */
#define KEEP(data) __asm__ volatile("" : : "r"(data) : "memory")

enum { DEPTH = 64, KINDS = 5, LEVELS = 6 };

static unsigned slow_walks;

_Unwind_Reason_Code __real__Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data);
_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data);
_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data)
{
    slow_walks++;
    return __real__Unwind_Backtrace(visit, data);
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
        CHECK(i == 0 || frames[i].position > frames[i - 1].position);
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
    char *room = alloca(16 + path % 7 * 16);
    KEEP(room);
    descend(path);
    KEEP(room);
}

FRAME aligned(uint64_t path)
{
    _Alignas(64) char room[64];
    char *more = alloca(16 + path % 3 * 16);
    KEEP(room);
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
    for (int i = 0; i < 3000; i++)
        descend(random_below(&seed, (uint64_t)1 << random_below(&seed, 2 * LEVELS + 1)));
    return unused;
}

/* Every frame below this one is at a new address for each `gap`, so each is a new step. */
FRAME shifted(size_t gap)
{
    char *room = alloca(gap);
    KEEP(room);
    for (volatile int i = 0; i < 2; i++)
        descend(1 + KINDS * (0 + KINDS * (2 + KINDS * (0 + KINDS * 4))));
    KEEP(room);
}

static void overflow_the_table(void)
{
    for (size_t gap = 16; gap < (size_t)16 * 20000; gap += 16)
        shifted(gap);
}

static void on_signal(int number)
{
    descend((uint64_t)number);
}

const void *__real__Unwind_Find_FDE(uintptr_t pc, uintptr_t bases[3]);
const void *__wrap__Unwind_Find_FDE(uintptr_t pc, uintptr_t bases[3]);

static bool is_described_alike(uintptr_t pc)
{
    uintptr_t ours[3] = {0};
    uintptr_t theirs[3] = {0};
    const void *description = __wrap__Unwind_Find_FDE(pc, ours);
    CHECK(description == __real__Unwind_Find_FDE(pc, theirs));
    CHECK(!description || ours[2] == theirs[2]);
    return description != NULL;
}

/* Every address in a module's first 64 KiB of code, and a sample of the rest. */
static int compare_descriptions(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        for (size_t i = 0; part->p_type == PT_LOAD && (part->p_flags & PF_X) && i < part->p_memsz;
             i += i < 65536 ? 1 : 101)
            *(size_t *)count += is_described_alike(info->dlpi_addr + part->p_vaddr + i);
    return 0;
}

int main(void)
{
    size_t described = 0;
    dl_iterate_phdr(compare_descriptions, &described);
    CHECK(described > 65536 && !is_described_alike((uintptr_t)&described));

    wander(NULL);
    pthread_t thread = 0;
    OK(pthread_create(&thread, NULL, wander, NULL));
    OK(pthread_join(thread, NULL));
    OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL));
    for (volatile int i = 0; i < 3; i++)
        OK(raise(SIGUSR1));

    overflow_the_table();

    slow_walks = 0;
    for (volatile int i = 0; i < 100; i++)
        descend(2 + KINDS * (0 + KINDS * 4));
    CHECK(slow_walks >= 1 && slow_walks <= 2);
    return 0;
}
