/* A correct program may run out of memory and go on. The report must suit any thread's situation.
 */
#include "tests/contract/contract.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_awaited, has_reported;

static void *allocate_and_free(void *unused)
{
    OK(cu.CtxSetCurrent(primary));
    OK(cu.MemFree(allocate(ON_DEVICE, 1000)));
    return unused;
}

static void *run_out(void *unused)
{
    CUdeviceptr block = 0;
    allocate_and_free(NULL);
    CHECK_EQUAL(cu.MemAlloc(&block, 1024 * GIB), CUDA_ERROR_OUT_OF_MEMORY);
    has_reported = true;
    return unused;
}

static void await_own_lock(void)
{
    is_awaited = true;
    OK(pthread_mutex_lock(&own_lock));
    OK(pthread_mutex_unlock(&own_lock));
}

/* Runs `work` with the program's lock held, once `waiter` is waiting for that. */
static void work_while_awaited(void *(*waiter)(void *), void *(*work)(void *))
{
    alarm(30);
    OK(pthread_mutex_lock(&own_lock));
    pthread_t thread = thread_start(waiter, NULL);
    while (!is_awaited)
        usleep(1000);
    thread_join(thread_start(work, NULL));
    OK(pthread_mutex_unlock(&own_lock));
    thread_join(thread);
}

/* Runs before any library's constructor, so that in a fork the handler runs after theirs. */
static void register_handler(void)
{
    OK(pthread_atfork(await_own_lock, NULL, NULL));
}
__attribute__((section(".preinit_array"), used)) static void (*early)(void) = register_handler;

static int visit_nothing(struct dl_phdr_info *info, size_t size, void *unused)
{
    return info && size && !unused;
}

static void *fork_a_child_that_needs_the_loader(void *unused)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        alarm(5);
        _exit(!dl_iterate_phdr(visit_nothing, NULL));
    }
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    OK(status);
    return unused;
}

CASE(reporting_while_a_fork_handler_waits)
{
    work_while_awaited(fork_a_child_that_needs_the_loader, run_out);
}

CASE(reporting_while_another_thread_forks)
{
    pthread_t thread = thread_start(run_out, NULL);
    /* With stacks off no symbols are read, and there is nothing to overlap. */
    while (!has_reported && getenv("GPUPOOL_STACKS"))
        fork_a_child_that_needs_the_loader(NULL);
    thread_join(thread);
}

static int visit_slowly(struct dl_phdr_info *info, size_t size, void *unused)
{
    await_own_lock();
    return visit_nothing(info, size, unused);
}

static void *hold_the_loader(void *unused)
{
    dl_iterate_phdr(visit_slowly, NULL);
    return unused;
}

CASE(reporting_stacks_are_taken_while_the_loader_is_busy)
{
    if (!dlsym(RTLD_DEFAULT, "_dl_find_object"))
        check_skip("the C library has no _dl_find_object");
    work_while_awaited(hold_the_loader, run_out);
}

#define TIMES_4(text) text text text text
#define LONG_NAME "_Z1fIJ" TIMES_4(TIMES_4(TIMES_4("Lm1ELm2ELm3E"))) "EEvv"

/* In C++, f<1, 2, 3, 1, ...>(). */
void *call_by_a_long_name(void *unused) __asm__(LONG_NAME);
void *call_by_a_long_name(void *unused)
{
    return run_out(unused) ? NULL : &own_lock;
}

CASE(reporting_a_long_name_on_a_small_stack)
{
    pthread_attr_t attributes;
    pthread_t thread = 0;
    OK(pthread_attr_init(&attributes));
    pthread_attr_setstacksize(&attributes, 32 * KIB); /* refused where the least is larger */
    OK(pthread_attr_setguardsize(&attributes, MIB));
    OK(pthread_create(&thread, &attributes, call_by_a_long_name, NULL));
    thread_join(thread);
}
