#include "interpose/state/notice.h"

#include "interpose/driver/gpu.h"
#include "report/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)DEVICE_LIMIT <= NOTICE_GPUS, "a notice has a place for each GPU");

/* The posting does not change once `state.notice` is set. */
static const struct posting *own_posting(void)
{
    return state.notice && state.posting.notice ? &state.posting : NULL;
}

void notice_visit_neighbours(void (*visit)(const struct posting *, void *), void *data)
{
    if (settings.sharing)
        board_visit(own_posting(), visit, data);
}

static void ignore(const struct posting *posting, void *unused)
{
    (void)posting;
    (void)unused;
}

static void post(void)
{
    /* Processes that were killed have left their notices, which a visit removes. */
    notice_visit_neighbours(ignore, NULL);
    struct posting posting = {0};
    if (settings.sharing && !board_post(&posting))
        log_line(VERBOSITY_DEBUG, "no System V shared memory (%s); the cache is not shared",
                 strerror(errno));
    state_lock();
    bool is_first = !state.notice;
    if (is_first) {
        state.posting = posting;
        state.notice = posting.notice ?: &state.private_notice;
    }
    state_unlock();
    if (!is_first && posting.notice) {
        board_remove(&posting);
        board_detach(&posting);
    }
}

void notice_add_gpu(CUdevice device)
{
    if (device < 0 || device >= DEVICE_LIMIT || state_is_interrupted())
        return;
    state.gpus_in_use |= (uint64_t)1 << device;
    if (!state.notice)
        post();
    CUuuid uuid = gpu_uuid(device);
    state_lock();
    if (!board_loan_on(state.notice, &uuid))
        state.notice->gpus[device].uuid = uuid;
    state_unlock();
}

/* An arena or blocks allocated ahead are the user's reservation, which nothing would restore. */
void notice_offer(struct account *account)
{
    ASSERT_LOCKED();
    if (!account->is_stocked)
        account->loan = &state.notice->gpus[account->memory.device].loan;
    account->budget.is_lent = account->loan != NULL;
    notice_update(account);
}

void notice_withdraw(struct account *account)
{
    ASSERT_LOCKED();
    account->budget.is_lent = false;
    notice_update(account);
    account->loan = NULL;
}

static void find_neighbour(const struct posting *other, void *found)
{
    for (size_t i = 0; i < DEVICE_LIMIT && !other->notice->ended_at; i++)
        *(bool *)found |= board_loan_on(other->notice, &state.notice->gpus[i].uuid) != NULL;
}

bool notice_has_neighbours(void)
{
    bool found = false;
    if (own_posting())
        notice_visit_neighbours(find_neighbour, &found);
    return found;
}

bool notice_has_loan(void)
{
    for (size_t i = 0; state.notice && i < DEVICE_LIMIT; i++)
        if (state.notice->gpus[i].loan.bytes > 0)
            return true;
    return false;
}

/* A cache that is left is free only when the process is gone. The notice says to wait for that. */
void notice_leave(void)
{
    const struct posting *own = own_posting();
    if (own && own->owner == getpid() && !(notice_has_neighbours() && notice_has_loan()))
        board_remove(own);
}

void notice_disown(void)
{
    if (own_posting())
        board_detach(&state.posting);
}
