#include "interpose/copies/tasks.h"

#include "base/child_reset.h"
#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/copies/pageable.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The counts run on from one copy to the next, so a worker that is late can pop nothing stale. */
static struct {
    _Atomic(struct task *) tasks[TASK_LIMIT];
    _Atomic uint32_t pushed, popped; /* `pushed` is a futex */
    atomic_uint sleepers;
} queue;
RESET_IN_CHILD(queue);

static long futex(_Atomic uint32_t *word, int operation, uint32_t value,
                  const struct timespec *timeout)
{
    return syscall(SYS_futex, word, operation, value, timeout);
}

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
        futex(&queue.pushed, FUTEX_WAKE_PRIVATE, waiting, NULL);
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
        futex(&task->state, FUTEX_WAKE_PRIVATE, 1, NULL);
}

void task_run(struct task *task)
{
    if (task->slot)
        pageable_copy(task->plan, task->offset, task->end, task->slot);
    else if (!pageable_populate(task->plan, task->offset, task->end)) {
        task_fail(task);
        return;
    }
    finish(task, TASK_DONE);
}

void task_fail(struct task *task)
{
    finish(task, TASK_FAILED);
}

bool tasks_sleep(uint64_t timeout)
{
    struct timespec time = timespec_of(timeout);
    queue.sleepers++;
    bool has_timed_out =
        futex(&queue.pushed, FUTEX_WAIT_PRIVATE, queue.popped, &time) != 0 && errno == ETIMEDOUT;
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
        futex(&task->state, FUTEX_WAIT_PRIVATE, TASK_AWAITED, NULL);
}
