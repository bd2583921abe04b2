/*
 * The queue of work on the program's memory. The one thread whose copy is being staged pushes tasks
 * and awaits them. It runs them too, and so depends on no worker that has not begun one.
 */
#pragma once

#include "interpose/copies/plan.h"

#include <sched.h>
#include <stdatomic.h>

enum { TASK_LIMIT = 256 };

/* What a worker takes on from the thread whose copy it serves. */
struct caller {
    cpu_set_t cpus; /* those of its NUMA node that it may run on */
    uint32_t key_rights;
};

/* A task is zeroed in the child of a fork, where no worker would ever finish it. */
enum task_state { TASK_FAILED, TASK_PENDING, TASK_AWAITED, TASK_DONE };

/* A worker may touch `state` just after the task is over, so tasks must be static. */
struct task {
    const struct plan *plan;
    size_t offset, end;
    char *slot; /* to copy through; or NULL, to populate the pages */
    const struct caller *caller;
    _Atomic uint32_t state;
};

static inline bool task_is_over(const struct task *task)
{
    uint32_t now = task->state;
    return now == TASK_DONE || now == TASK_FAILED;
}

/* Pushing wakes no worker. */
void tasks_push(struct task *task);

/* Wakes some workers if there are tasks to pop. Waking is slow, so each of those wakes more. */
void tasks_announce(void);

/* NULL if there is none. Whoever pops a task must run it or fail it. */
struct task *tasks_pop(void);
void task_run(struct task *task);
void task_fail(struct task *task);

/* Sleeps until there may be a task to pop. False if none has come in time. */
bool tasks_sleep(uint64_t timeout);

void task_await(struct task *task);
