#include "tests/stacks/odd_frames.h"

#include "tests/support/check.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { AREA = 1 << 18, VALUE_COUNT = 10 };

_Noreturn void start_coroutine(callee *function, char *top, uintptr_t return_address);
void bare_code(callee *function, uintptr_t frame_pointer);
extern const char bare_code_end[];

/* A coroutine's stack, then memory that cannot be read, then space for generated code. */
static char *stack, *closed, *generated;

static ucontext_t scheduler;
static callee *body;

static void map_areas(void)
{
    stack = mmap(NULL, 3 * AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(stack != MAP_FAILED);
    closed = stack + AREA;
    generated = closed + AREA;
    size_t size = (size_t)(bare_code_end - (const char *)bare_code);
    memcpy(generated, (const void *)bare_code, size);
    __builtin___clear_cache(generated, generated + size);
    OK(mprotect(closed, AREA, PROT_NONE));
    OK(mprotect(generated, AREA, PROT_EXEC));
}

static void run_body(void)
{
    body();
    setcontext(&scheduler);
}

static void call_in_coroutine(callee *function, uintptr_t return_address)
{
    volatile bool has_run = false;
    body = function;
    OK(getcontext(&scheduler));
    if (!has_run) {
        has_run = true;
        start_coroutine(run_body, closed, return_address);
    }
}

static void call_from_generated_code(callee *function, uintptr_t frame_pointer)
{
    ((__typeof__(bare_code) *)(void *)generated)(function, frame_pointer);
}

static uintptr_t inside_a_function;

static void note_return_address(void)
{
    inside_a_function = (uintptr_t)__builtin_return_address(0);
}

void call_from_odd_frame(unsigned which, callee *function)
{
    static void (*const callers[ODD_FRAME_COUNT / VALUE_COUNT])(callee *, uintptr_t) = {
        call_in_coroutine,       call_from_generated_code, bare_code,
        call_with_frame_pointer, call_with_base_register,  call_with_expression,
    };
    if (!stack)
        map_areas();
    call_with_frame_pointer(note_return_address, 0);
    /* Two frames, each of which names the other as its caller. */
    uintptr_t circle[4] = {(uintptr_t)&circle[2], inside_a_function, (uintptr_t)circle,
                           inside_a_function};
    const uintptr_t values[VALUE_COUNT] = {
        0xdeaddeaddeaddead,    1,
        UINTPTR_MAX,           (uintptr_t)closed + 64,
        (uintptr_t)closed - 4, (uintptr_t)generated + 4,
        (uintptr_t)&body,      inside_a_function,
        (uintptr_t)circle,     0x10000000,
    };
    callers[which / VALUE_COUNT](function, values[which % VALUE_COUNT]);
    __asm__ volatile("" : : "r"(circle) : "memory");
}
