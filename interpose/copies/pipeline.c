#include "interpose/copies/pipeline.h"

#include "interpose/copies/transfers.h"
#include "interpose/copies/workers.h"
#include "interpose/state/state.h"

#include <sys/param.h>

/* Threads that populated smaller windows would queue for one page table, or clear one huge page. */
enum { SLOTS_IN_WINDOW = 8, WINDOW_COUNT = 16 };

/* A larger transfer comes no nearer to the link's speed. */
enum { SLOTS_IN_TRANSFER = 8 };

_Static_assert(SLOT_COUNT + WINDOW_COUNT <= TASK_LIMIT, "the queue holds every task");

static struct {
    size_t next_slot; /* the one that has had longest to leave the cores' caches */
    struct task windows[WINDOW_COUNT], slots[SLOT_COUNT];
} tasks;
RESET_IN_CHILD(tasks);

/* A stage that threads do, in tasks of `step` bytes. */
struct stage {
    struct task *tasks;
    size_t task_count, step;
    size_t begun, done; /* offsets */
};

struct pipeline {
    const struct plan *plan;
    const struct caller *caller;
    char *slots;
    size_t slot_size; /* the bytes in use of each, which follow on from one another */
    size_t start;     /* the place in the ring of offset 0 */
    struct stage populating, copying;
    struct transfers transfers;
    bool has_failed;
};

static size_t ring_size(const struct pipeline *pipeline)
{
    return SLOT_COUNT * pipeline->slot_size;
}

static size_t place_in_ring(const struct pipeline *pipeline, size_t offset)
{
    return (pipeline->start + offset) % ring_size(pipeline);
}

static char *slot_at(const struct pipeline *pipeline, size_t offset)
{
    return pipeline->slots + place_in_ring(pipeline, offset);
}

static struct task *task_at(const struct stage *stage, size_t offset)
{
    return &stage->tasks[offset / stage->step % stage->task_count];
}

static void collect_tasks(struct pipeline *pipeline, struct stage *stage)
{
    while (stage->done < stage->begun && task_is_over(task_at(stage, stage->done))) {
        const struct task *task = task_at(stage, stage->done);
        if (task->state == TASK_FAILED) {
            pipeline->has_failed = true;
            return;
        }
        stage->done = task->end;
    }
}

/* Pushes the tasks that end by the offset `limit`. */
static void push_tasks(struct pipeline *pipeline, struct stage *stage, size_t limit)
{
    for (;;) {
        size_t end = MIN(stage->begun + stage->step, pipeline->plan->size);
        if (end == stage->begun || end > limit)
            return;
        struct task *task = task_at(stage, stage->begun);
        task->plan = pipeline->plan;
        task->offset = stage->begun;
        task->end = stage->begun = end;
        task->slot = stage == &pipeline->copying ? slot_at(pipeline, task->offset) : NULL;
        task->caller = pipeline->caller;
        tasks_push(task);
    }
}

/* Transfers start small and end small, since nothing overlaps with the first or the last. */
static size_t end_of_next_transfer(const struct pipeline *pipeline)
{
    size_t begun = pipeline->transfers.begun;
    size_t left = pipeline->plan->size - begun;
    size_t slots = MIN(MIN(begun, left / 2) / pipeline->slot_size, SLOTS_IN_TRANSFER);
    size_t size = MIN(MAX(slots, 2) * pipeline->slot_size, left);
    return begun + MIN(size, ring_size(pipeline) - place_in_ring(pipeline, begun));
}

/* Queues the transfers that end by the offset `limit`. */
static void queue_transfers(struct pipeline *pipeline, size_t limit)
{
    struct transfers *transfers = &pipeline->transfers;
    while (!pipeline->has_failed && transfers_can_queue(transfers)) {
        size_t end = end_of_next_transfer(pipeline);
        if (end == transfers->begun || end > limit)
            return;
        pipeline->has_failed =
            !transfers_queue(transfers, end, slot_at(pipeline, transfers->begun));
    }
}

/* Of copying and transferring, the first fills the slots that the second has emptied. */
static void advance(struct pipeline *pipeline)
{
    struct stage *populating = &pipeline->populating;
    struct stage *copying = &pipeline->copying;
    size_t ring = ring_size(pipeline);
    bool is_upload = pipeline->plan->is_upload;

    pipeline->has_failed |= !transfers_poll(&pipeline->transfers);
    collect_tasks(pipeline, populating);
    collect_tasks(pipeline, copying);
    push_tasks(pipeline, copying,
               MIN(populating->done, pipeline->transfers.done + (is_upload ? ring : 0)));
    push_tasks(pipeline, populating, copying->begun + WINDOW_COUNT * populating->step);
    queue_transfers(pipeline, copying->done + (is_upload ? 0 : ring));
    tasks_announce();
}

static void help_or_wait(struct pipeline *pipeline)
{
    struct task *task = tasks_pop();
    if (task)
        task_run(task);
    else if (pipeline->copying.done < pipeline->copying.begun)
        task_await(task_at(&pipeline->copying, pipeline->copying.done));
    else if (pipeline->transfers.done < pipeline->transfers.begun)
        pipeline->has_failed |= !transfers_await_oldest(&pipeline->transfers);
    else if (pipeline->populating.done < pipeline->populating.begun)
        task_await(task_at(&pipeline->populating, pipeline->populating.done));
}

static void await_tasks(const struct stage *stage)
{
    for (size_t offset = stage->done; offset < stage->begun; offset += stage->step)
        task_await(task_at(stage, offset));
}

static void stop(struct pipeline *pipeline)
{
    struct transfers *transfers = &pipeline->transfers;
    for (struct task *task = NULL; (task = tasks_pop());)
        task_fail(task);
    await_tasks(&pipeline->populating);
    await_tasks(&pipeline->copying);
    while (transfers->done < transfers->begun && transfers_await_oldest(transfers)) {
    }
}

static size_t arrived(const struct pipeline *pipeline)
{
    return pipeline->plan->is_upload ? pipeline->transfers.done : pipeline->copying.done;
}

/* The driver is faster than the calling thread alone, and can shut down under its own copy. */
static bool can_go_on(const struct pipeline *pipeline)
{
    return !pipeline->has_failed && workers_exist() && !state.exiting;
}

/* A slot holds whole rows where it can, so that a transfer takes fewer pieces. */
static size_t slot_size_for(const struct plan *plan)
{
    return plan->extent.width < SLOT_SIZE ? SLOT_SIZE - SLOT_SIZE % plan->extent.width : SLOT_SIZE;
}

size_t pipeline_run(const struct plan *plan, const struct ring *ring, const struct caller *caller)
{
    size_t slot_size = slot_size_for(plan);
    struct pipeline pipeline = {
        .plan = plan,
        .caller = caller,
        .slots = ring->slots,
        .slot_size = slot_size,
        .start = tasks.next_slot * slot_size,
        .populating = {.tasks = tasks.windows,
                       .task_count = WINDOW_COUNT,
                       .step = SLOTS_IN_WINDOW * slot_size},
        .copying = {.tasks = tasks.slots, .task_count = SLOT_COUNT, .step = slot_size},
        .transfers = {.plan = plan, .ring = ring}};
    while (arrived(&pipeline) < plan->size && can_go_on(&pipeline)) {
        advance(&pipeline);
        help_or_wait(&pipeline);
    }
    stop(&pipeline);
    tasks.next_slot = (tasks.next_slot + howmany(plan->size, slot_size)) % SLOT_COUNT;
    return arrived(&pipeline);
}
