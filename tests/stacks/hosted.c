/* A library for hosting.py. ctypes releases the GIL while it calls these functions. */
#include "tests/stacks/odd_frames.h"
#include "tests/support/gpu.h"
#include "tests/support/units.h"

#include <dlfcn.h>
#include <sched.h>
#include <ucontext.h>

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PYTHON(type, name, parameters) ((type(*) parameters)dlsym(RTLD_DEFAULT, #name))

void use_cuda(void);
void use_cuda_from_odd_frames(void);
void call_on_another_stack(callee *function);
void lend(void *function);
void lend_from_native_thread(void *function);

static _Atomic bool borrower_has_begun, lender_is_done;

__attribute__((constructor)) static void load(void)
{
    CHECK(gpu_load());
    gpu_use(0);
}

void use_cuda(void)
{
    allocate(ON_DEVICE, 1);
    CHECK_EQUAL(cu.MemAlloc(&(CUdeviceptr){0}, 1024 * GIB), CUDA_ERROR_OUT_OF_MEMORY);
}

void use_cuda_from_odd_frames(void)
{
    for (unsigned i = 0; i < ODD_FRAME_COUNT; i++)
        call_from_odd_frame(i, use_cuda);
}

void call_on_another_stack(callee *function)
{
    static char stack[4 * MIB];
    ucontext_t here;
    ucontext_t there;
    OK(getcontext(&there));
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, function, 0);
    OK(swapcontext(&here, &there));
}

struct loan {
    void *state, *function;
};

static void *borrow(void *data)
{
    const struct loan *loan = data;
    PYTHON(void, PyEval_RestoreThread, (void *))(loan->state);
    while (!lender_is_done) {
        CHECK(PYTHON(void *, PyObject_CallNoArgs, (void *))(loan->function));
        borrower_has_begun = true;
    }
    PYTHON(void *, PyEval_SaveThread, (void))();
    return NULL;
}

/* Allocates while another thread runs `function` with this thread's state. */
void lend(void *function)
{
    struct loan loan = {.state = PYTHON(void *, PyGILState_GetThisThreadState, (void))(),
                        .function = function};
    pthread_t borrower = thread_start(borrow, &loan);
    while (!borrower_has_begun)
        sched_yield();
    for (int i = 0; i < 20000; i++)
        allocate(ON_DEVICE, 1);
    lender_is_done = true;
    thread_join(borrower);
}

/* As a program that embeds Python does, this thread has a state but runs no Python. */
static void *embed(void *function)
{
    gpu_use(0);
    PYTHON(int, PyGILState_Ensure, (void))();
    PYTHON(void *, PyEval_SaveThread, (void))();
    lend(function);
    return NULL;
}

void lend_from_native_thread(void *function)
{
    thread_join(thread_start(embed, function));
}
