#include "interpose/allocator/neighbours.h"

#include "base/clock.h"
#include "base/thread.h"
#include "interpose/driver/gpu.h"
#include "interpose/state/notice.h"

enum {
    /* After this long a request is given up, by every process, until the neighbour answers it. */
    PATIENCE = SECOND,
    /* The caller tries again meanwhile, as other answers may have been enough. */
    ROUND = 150 * MILLISECOND,
    POLL = MILLISECOND / 10,
    /* The longest that a count may overlook a new neighbour. */
    ALONE_LIMIT = 20 * MILLISECOND,
};

struct inquiry {
    CUuuid uuid;
    void (*visit)(struct inquiry *, const struct posting *, struct loan *);
    bool has_neighbours;
    uint64_t deadline; /* for waiting */
    size_t capacity;   /* for counting */
    struct credit *credit;
};

static void visit_loans(const struct posting *posting, void *data)
{
    struct inquiry *inquiry = data;
    struct loan *loan = board_loan_on(posting->notice, &inquiry->uuid);
    if (!loan)
        return;
    inquiry->has_neighbours = true;
    inquiry->visit(inquiry, posting, loan);
}

static void inquire(struct inquiry *inquiry, gpu_set gpus)
{
    FOR_EACH_GPU (gpus, device) {
        inquiry->uuid = gpu_uuid(device);
        notice_visit_neighbours(visit_loans, inquiry);
    }
}

/* A time in the future is overdue too, since the difference wraps round. */
static bool is_overdue(uint64_t asked_at)
{
    return asked_at && clock_read(BOARD_CLOCK) - asked_at > PATIENCE;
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
    while (asked_at && loan->asked_at == asked_at && loan->bytes > 0 && !is_overdue(asked_at) &&
           !board_owner_is_gone(posting) && clock_nanoseconds() < inquiry->deadline)
        thread_sleep(POLL);
    /* A keeper that has ended meanwhile would find the request when it next starts. */
    if (loan->bytes == 0)
        atomic_compare_exchange_strong(&loan->asked_at, &asked_at, 0);
}

/* Another process's request may have emptied a neighbour since the failure, so any is a hope. */
bool neighbours_ask(gpu_set gpus)
{
    struct inquiry inquiry = {.visit = ask};
    inquire(&inquiry, gpus);
    if (!inquiry.has_neighbours)
        return false;
    inquiry.visit = await_answer;
    inquiry.deadline = clock_nanoseconds() + ROUND;
    inquire(&inquiry, gpus);
    return true;
}

static void count(struct inquiry *inquiry, const struct posting *posting, struct loan *loan)
{
    uint64_t bytes = loan->bytes;
    uint64_t settles_at = posting->notice->settles_at;
    if (posting->notice->ended_at || is_overdue(loan->asked_at) || bytes > inquiry->capacity)
        return;
    inquiry->credit->bytes += bytes;
    inquiry->credit->settles_at = MAX(inquiry->credit->settles_at, settles_at);
}

/* Each notice on the machine costs more than the driver's query, and most are of other GPUs. */
void neighbours_count(CUdevice device, size_t capacity, struct credit *credit)
{
    static _Atomic uint64_t alone_until[DEVICE_LIMIT];
    uint64_t start = clock_nanoseconds();
    if (start < alone_until[device])
        return;
    struct inquiry inquiry = {.visit = count, .capacity = capacity, .credit = credit};
    inquire(&inquiry, gpu_set_of(device));
    if (!inquiry.has_neighbours)
        alone_until[device] = clock_next_due(start, ALONE_LIMIT);
}
