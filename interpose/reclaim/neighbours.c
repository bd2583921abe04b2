#include "interpose/reclaim/neighbours.h"

#include "base/clock.h"
#include "base/thread.h"
#include "interpose/state/process_entry.h"

#include <string.h>

enum {
    /* After this long, every process gives up a request that no keeper has taken up. */
    PATIENCE = SECOND,
    ROUND = 150 * MILLISECOND,
    POLL = MILLISECOND / 10,
};

struct inquiry {
    CUuuid uuid;
    void (*visit)(struct inquiry *, const struct posting *, struct loan *);
    enum answer answer;
    uint64_t deadline; /* this and the next are for waiting */
    pid_t ignored;
    size_t capacity; /* for counting */
    struct credit *credit;
};

static void visit_loans(const struct posting *posting, void *data)
{
    struct inquiry *inquiry = data;
    for (size_t i = 0; i < NOTICE_GPUS; i++) {
        if (memcmp(&posting->notice->gpus[i].uuid, &inquiry->uuid, sizeof inquiry->uuid) == 0) {
            inquiry->answer = MAX(inquiry->answer, ANSWER_GIVEN);
            inquiry->visit(inquiry, posting, &posting->notice->gpus[i].loan);
            return;
        }
    }
}

static void inquire(struct inquiry *inquiry, gpu_set gpus)
{
    FOR_EACH_GPU (gpus, device) {
        inquiry->uuid = notice_uuid_of(device);
        if (memcmp(&inquiry->uuid, &(CUuuid){0}, sizeof inquiry->uuid) != 0)
            notice_visit_neighbours(visit_loans, inquiry);
    }
}

/* A time in the future is long past too, since the difference wraps round. */
static bool has_passed(uint64_t since, uint64_t duration)
{
    return clock_read(BOARD_CLOCK) - since > duration;
}

static bool is_overdue(const struct posting *posting, uint64_t asked_at)
{
    const struct notice *notice = posting->notice;
    bool is_at_work = notice->is_working && !posting->has_ended &&
                      !has_passed(notice->seen_at, NEIGHBOURS_LONGEST_WAIT);
    return !is_at_work && has_passed(asked_at, PATIENCE);
}

static void ask(struct inquiry *inquiry, const struct posting *posting, struct loan *loan)
{
    (void)inquiry;
    if (loan->bytes > 0)
        board_ask(posting->notice, loan);
}

/* A process that is ending cannot answer, but its memory comes back as it goes. */
static void await_answer(struct inquiry *inquiry, const struct posting *posting, struct loan *loan)
{
    uint64_t asked_at = loan->asked_at;
    if (posting->owner == inquiry->ignored)
        return;
    while (asked_at && loan->asked_at == asked_at && loan->bytes > 0 &&
           !is_overdue(posting, asked_at) && !board_owner_is_gone(posting)) {
        if (clock_nanoseconds() >= inquiry->deadline) {
            inquiry->answer = ANSWER_PENDING;
            return;
        }
        thread_sleep(POLL);
    }
}

static enum answer wait_a_round(gpu_set gpus, pid_t ignored)
{
    struct inquiry inquiry = {
        .visit = await_answer, .deadline = clock_nanoseconds() + ROUND, .ignored = ignored};
    inquire(&inquiry, gpus);
    return MAX(inquiry.answer, ANSWER_GIVEN);
}

enum answer neighbours_wait(gpu_set gpus)
{
    return wait_a_round(gpus, 0);
}

/* Another process's request may have emptied a neighbour since the failure, so any is a hope. */
enum answer neighbours_ask(gpu_set gpus)
{
    struct inquiry inquiry = {.visit = ask};
    inquire(&inquiry, gpus);
    return inquiry.answer == ANSWER_NONE ? ANSWER_NONE : neighbours_wait(gpus);
}

void neighbours_ask_and_wait(gpu_set gpus, pid_t ignored)
{
    uint64_t deadline = clock_nanoseconds() + NEIGHBOURS_LONGEST_WAIT;
    inquire(&(struct inquiry){.visit = ask}, gpus);
    while (wait_a_round(gpus, ignored) == ANSWER_PENDING && clock_nanoseconds() < deadline) {
    }
}

/* A keeper that is stopped, or held up in the driver, can return nothing at once. */
static void count(struct inquiry *inquiry, const struct posting *posting, struct loan *loan)
{
    uint64_t bytes = loan->ready_bytes;
    uint64_t settles_at = posting->notice->settles_at;
    if (posting->has_ended || has_passed(posting->notice->seen_at, PATIENCE) ||
        bytes > inquiry->capacity)
        return;
    inquiry->credit->bytes += bytes;
    inquiry->credit->settles_at = MAX(inquiry->credit->settles_at, settles_at);
}

void neighbours_count(CUdevice device, size_t capacity, struct credit *credit)
{
    inquire(&(struct inquiry){.visit = count, .capacity = capacity, .credit = credit},
            gpu_set_of(device));
}
