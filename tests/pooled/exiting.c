/* The pause that keeps other threads out of the CUDA runtime while the process exits. */
#include "base/clock.h"
#include "tests/contract/contract.h"

#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAUSE = 20 * MILLISECOND, DELAY = 5 * MILLISECOND, CALLER_COUNT = 2 };

/* A busy machine can hold up a thread as long as the library does, but hardly in every process. */
enum { PROCESS_COUNT = 10 };

static struct caller {
    CUdeviceptr block; /* to free; the caller allocates if there is none */
    pthread_t thread;
    uint64_t returned_at;
} callers[CALLER_COUNT];
static sem_t may_call;
static uint64_t exit_began_at;

static void *call_when_told(void *data)
{
    struct caller *caller = data;
    OK(cu.CtxSetCurrent(primary));
    OK(sem_wait(&may_call));
    OK(caller->block ? cu.MemFree(caller->block) : cu.MemAlloc(&caller->block, 1000));
    caller->returned_at = clock_nanoseconds();
    return NULL;
}

static void check_the_callers_are_paused(void)
{
    for (int i = 0; i < CALLER_COUNT; i++)
        OK(sem_post(&may_call));
    for (int i = 0; i < CALLER_COUNT; i++) {
        thread_join(callers[i].thread);
        CHECK(callers[i].returned_at >= exit_began_at + PAUSE);
    }
}

/* The handler is older than the first allocation, and so runs after the pool's own. */
static void exit_beside_callers(void)
{
    OK(atexit(check_the_callers_are_paused));
    OK(sem_init(&may_call, 0, 0));
    callers[0].block = allocate(ON_DEVICE, 1000);
    for (int i = 0; i < CALLER_COUNT; i++)
        callers[i].thread = thread_start(call_when_told, &callers[i]);
    exit_began_at = clock_nanoseconds();
}

CASE(another_threads_allocation_and_free_pause_as_the_exit_begins)
{
    for (int i = 0; i < PROCESS_COUNT; i++)
        OK(status_of_child(exit_beside_callers));
}

static void check_the_exit_was_delayed(void)
{
    CHECK(clock_nanoseconds() >= exit_began_at + DELAY);
}

/* The exiting thread need not be a caller itself. */
static void exit_after_another_thread_has_called(void)
{
    OK(atexit(check_the_exit_was_delayed));
    OK(sem_init(&may_call, 0, 1));
    thread_join(thread_start(call_when_told, &callers[0]));
    exit_began_at = clock_nanoseconds();
}

CASE(the_exit_gives_a_thread_that_is_between_two_calls_time_to_reach_the_pause)
{
    for (int i = 0; i < PROCESS_COUNT; i++)
        OK(status_of_child(exit_after_another_thread_has_called));
}

static int trace_pipe;

static void check_the_writer_is_paused(void)
{
    for (char text[4096]; read(trace_pipe, text, sizeof text) > 0;) {
    }
    thread_join(callers[0].thread);
    CHECK(callers[0].returned_at >= exit_began_at + PAUSE);
}

/* With a trace, threads that only allocate spend most of their time waiting to write it. */
CASE(a_call_that_is_writing_its_trace_as_the_exit_begins_pauses_too)
{
    trace_to_a_pipe();
    trace_pipe = open(getenv("GPUPOOL_TRACE") ?: "", O_RDWR | O_NONBLOCK);
    CHECK(trace_pipe >= 0);
    alarm(60);
    OK(atexit(check_the_writer_is_paused));
    allocate(ON_DEVICE, 1000);
    uint64_t before = in_use(ON_DEVICE);
    while (write(trace_pipe, "\n", 1) == 1) {
    }
    OK(sem_init(&may_call, 0, 1));
    callers[0].thread = thread_start(call_when_told, &callers[0]);
    AWAIT(in_use(ON_DEVICE) > before);
    usleep(5000);
    exit_began_at = clock_nanoseconds();
}
