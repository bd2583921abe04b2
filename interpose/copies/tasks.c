#include "interpose/copies/tasks.h"

#include "base/child_reset.h"
#include "base/futex.h"
#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/copies/pageable.h"

#include <errno.h>
#include <sys/param.h>

enum { WAKES_AT_ONCE = 3 };

/* The counts run on from one copy to the next, so a worker that is late can pop nothing stale. */
static struct {
    _Atomic(struct task *) tasks[TASK_LIMIT];
    _Atomic uint32_t pushed, popped; /* `pushed` is a futex */
    atomic_uint sleepers;
} queue;
RESET_IN_CHILD(queue);

void tasks_push(struct task *task)
{
    task->state = TASK_PENDING;
    queue.tasks[queue.pushed % TASK_LIMIT] = task;
    queue.pushed++;
}

void tasks_announce(void)
{
    uint32_t waiting = queue.pushed - queue.popped;
    if (waiting > 0 && queue.sleepers > 0)
        futex_wake(&queue.pushed, MIN(waiting, WAKES_AT_ONCE));
}

struct task *tasks_pop(void)
{
    uint32_t next = queue.popped;
    while (next != queue.pushed) {
        struct task *task = queue.tasks[next % TASK_LIMIT];
        if (atomic_compare_exchange_weak(&queue.popped, &next, next + 1))
            return task;
    }
    return NULL;
}

static void finish(struct task *task, enum task_state state)
{
    if (atomic_exchange(&task->state, state) == TASK_AWAITED)
        futex_wake(&task->state, 1);
}

void task_run(struct task *task)
{
    bool is_done = true;
    if (task->slot)
        pageable_copy(task->plan, task->offset, task->end, task->slot);
    else
        is_done = pageable_populate(task->plan, task->offset, task->end);
    finish(task, is_done ? TASK_DONE : TASK_FAILED);
}

void task_fail(struct task *task)
{
    finish(task, TASK_FAILED);
}

bool tasks_sleep(uint64_t timeout)
{
    struct timespec time = timespec_of(timeout);
    queue.sleepers++;
    bool has_timed_out = futex_wait(&queue.pushed, queue.popped, &time) != 0 && errno == ETIMEDOUT;
    queue.sleepers--;
    return !has_timed_out;
}

/* A worker that has lost its core can have this thread's, once that sleeps. */
void task_await(struct task *task)
{
    uint64_t deadline = clock_nanoseconds() + COPY_SPIN_TIMEOUT;
    while (!task_is_over(task) && clock_nanoseconds() < deadline)
        thread_relax();
    uint32_t pending = TASK_PENDING;
    atomic_compare_exchange_strong(&task->state, &pending, TASK_AWAITED);
    while (!task_is_over(task))
        futex_wait(&task->state, TASK_AWAITED, NULL);
}
