/* The pause that keeps other threads out of the CUDA runtime while the process exits. */
#include "tests/contract/contract.h"

#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

enum { PAUSE_MICROSECONDS = 20000, CALLER_COUNT = 2 };

static struct caller {
    CUdeviceptr block; /* to free; the caller allocates if there is none */
    pthread_t thread;
    uint64_t returned_at;
} callers[CALLER_COUNT];
static sem_t may_call;
static uint64_t exit_began_at;

static uint64_t microseconds(void)
{
    struct timespec now;
    OK(clock_gettime(CLOCK_MONOTONIC, &now));
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void *call_when_told(void *data)
{
    struct caller *caller = data;
    OK(cu.CtxSetCurrent(primary));
    OK(sem_wait(&may_call));
    OK(caller->block ? cu.MemFree(caller->block) : cu.MemAlloc(&caller->block, 1000));
    caller->returned_at = microseconds();
    return NULL;
}

static void check_the_callers_are_paused(void)
{
    for (int i = 0; i < CALLER_COUNT; i++)
        OK(sem_post(&may_call));
    for (int i = 0; i < CALLER_COUNT; i++) {
        thread_join(callers[i].thread);
        CHECK(callers[i].returned_at >= exit_began_at + PAUSE_MICROSECONDS);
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
    exit_began_at = microseconds();
}

/* A busy machine can delay a call as long as the pause does, but hardly in every process. */
CASE(another_threads_allocation_and_free_pause_as_the_exit_begins)
{
    enum { PROCESS_COUNT = 10 };
    for (int i = 0; i < PROCESS_COUNT; i++)
        OK(status_of_child(exit_beside_callers));
}
