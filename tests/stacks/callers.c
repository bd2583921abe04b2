/* callers MODE: uses CUDA from places where taking a stack is hard. */
#include "tests/stacks/odd_frames.h"
#include "tests/support/gpu.h"
#include "tests/support/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAINT = 0xa5 };

static CUdeviceptr freed;

static void be_refused(void)
{
    CHECK_EQUAL(cu.MemAlloc(&(CUdeviceptr){0}, 1024 * GIB), CUDA_ERROR_OUT_OF_MEMORY);
}

static void free_once(void)
{
    OK(cu.MemFree(freed));
}

static void free_again(void)
{
    CHECK_EQUAL(cu.MemFree(freed), CUDA_ERROR_INVALID_VALUE);
}

static void make_every_call(void)
{
    allocate(ON_DEVICE, KIB);
    OK(cu.MemFree(freed = allocate(ON_DEVICE, MIB)));
    free_again();
    be_refused();
}

static void call_too_late(void)
{
    CHECK_EQUAL(cu.CtxGetCurrent(&(CUcontext){0}), CUDA_ERROR_DEINITIALIZED);
}

static void end_suddenly(void)
{
    _exit(0);
}

static void call_from_all(callee *function)
{
    for (unsigned i = 0; i < ODD_FRAME_COUNT; i++)
        call_from_odd_frame(i, function);
}

static void at_exit(void)
{
    call_from_all(call_too_late);
}

static size_t stack_used_by(callee *function)
{
    static unsigned char stack[256 * KIB];
    static ucontext_t here;
    static ucontext_t there;
    memset(stack, PAINT, sizeof stack);
    OK(getcontext(&there));
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, function, 0);
    OK(swapcontext(&here, &there));
    size_t unused = 0;
    while (stack[unused] == PAINT)
        unused++;
    return sizeof stack - unused;
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    if (strcmp(argv[1], "late") == 0)
        OK(atexit(at_exit));
    CHECK(gpu_load());
    gpu_use(0);
    freed = allocate(ON_DEVICE, MIB);
    if (strcmp(argv[1], "good-free") != 0)
        free_once();
    if (strcmp(argv[1], "refused") == 0)
        printf("%zu\n", stack_used_by(be_refused));
    else if (strcmp(argv[1], "bad-free") == 0)
        printf("%zu\n", stack_used_by(free_again));
    else if (strcmp(argv[1], "good-free") == 0)
        printf("%zu\n", stack_used_by(free_once));
    else if (strcmp(argv[1], "_exit") == 0)
        call_from_odd_frame((unsigned)strtoul(argv[2], NULL, 10), end_suddenly);
    else
        call_from_all(make_every_call);
    return 0;
}
