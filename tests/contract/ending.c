/* The process ends as the program says: when, with what status, and with what in its files. */
#include "tests/contract/contract.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void (*at_the_end)(void);
static struct hold hold;
static CUdeviceptr freed;

/* A destructor runs after the driver has shut down, and before the pool reports. */
__attribute__((destructor)) static void run_at_the_end(void)
{
    if (at_the_end)
        at_the_end();
}

/* The CUDA runtime ends with such a release. */
static void check_the_kernel_still_runs(void)
{
    cu.DevicePrimaryCtxRelease(0);
    CHECK(!hold_has_ended(&hold));
}

static void prepare_a_free(void)
{
    hold = hold_prepare();
    freed = allocate_recycled(&shapes[1]);
}

static void *free_and_stay(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    cu.MemFree(freed);
    for (;;)
        pause();
    return unused;
}

static pthread_t start_a_free(void)
{
    pthread_t thread = thread_start(free_and_stay, NULL);
    await_start_of_free(freed);
    return thread;
}

CASE(exit_does_not_wait_for_another_threads_free)
{
    prepare_a_free();
    hold_until_released(&hold);
    OK(pthread_detach(start_a_free()));
    at_the_end = check_the_kernel_still_runs;
}

static void exit_with_success(int number)
{
    exit(number != SIGINT);
}

static void interrupt_a_free(void (*handler)(int))
{
    signal(SIGINT, handler);
    OK(pthread_kill(start_a_free(), SIGINT));
    sleep(20);
    CHECK(false);
}

CASE(a_signal_handler_may_exit_during_a_free)
{
    prepare_a_free();
    hold_until_released(&hold);
    at_the_end = check_the_kernel_still_runs;
    interrupt_a_free(exit_with_success);
}

static void reset_and_exit(int number)
{
    OK(cu.DevicePrimaryCtxReset(0));
    exit_with_success(number);
}

CASE(a_signal_handler_may_reset_during_a_free)
{
    prepare_a_free();
    hold_briefly(&hold);
    interrupt_a_free(reset_and_exit);
}

static volatile char *guarded;
static _Atomic bool is_ready, is_ending, has_written;

static void *write_at_the_end(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    warm_up();
    is_ready = true;
    while (!is_ending)
        usleep(1000);
    *guarded = 1;
    has_written = true;
    return unused;
}

static void await_the_write(void)
{
    is_ending = true;
    for (int i = 0; i < 5000 && !has_written; i++)
        usleep(1000);
    CHECK(has_written);
}

static void fault_at_the_end(void (*handler)(int))
{
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, handler);
    OK(pthread_detach(thread_start(write_at_the_end, NULL)));
    while (!is_ready)
        usleep(1000);
    at_the_end = await_the_write;
}

/* Allows the write, as a garbage collector's write barrier does. */
static void unprotect(int number)
{
    (void)number;
    // NOLINTNEXTLINE(*-signal-handler,cert-sig*)
    mprotect(host_pointer((uintptr_t)guarded), 1, PROT_READ | PROT_WRITE);
}

CASE(a_handled_fault_during_exit_goes_on)
{
    fault_at_the_end(unprotect);
}

static void crash_at_the_end(void)
{
    OK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
    fault_at_the_end(SIG_DFL);
}

CASE(a_crash_during_exit_stays_a_crash)
{
    int status = status_of_child(crash_at_the_end);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

enum { DATA_FILE = 100 };

/* A daemon redirects its output like this. The second free makes the pool print at once. */
static void give_the_standard_descriptors_to_a_file(void)
{
    CHECK_EQUAL(dup2(DATA_FILE, STDOUT_FILENO), STDOUT_FILENO);
    CHECK_EQUAL(dup2(DATA_FILE, STDERR_FILENO), STDERR_FILENO);
    CUdeviceptr block = allocate(ON_DEVICE, 1000);
    OK(cu.MemFree(block));
    CHECK(cu.MemFree(block) != CUDA_SUCCESS);
    CHECK_EQUAL(write(STDERR_FILENO, "42", 2), 2);
}

CASE(a_file_that_gets_stderrs_number_is_left_alone)
{
    if (lseek(DATA_FILE, 0, SEEK_END) < 0)
        CHECK_EQUAL(dup2(memfd_create("data", 0), DATA_FILE), DATA_FILE);
    OK(status_of_child(give_the_standard_descriptors_to_a_file));
    CHECK_EQUAL(lseek(DATA_FILE, 0, SEEK_END), 2);
}
