#include "interpose/state/process_entry.h"

#include "interpose/driver/gpu.h"
#include "report/io/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)DEVICE_LIMIT <= NOTICE_GPUS, "a notice has a place for each GPU");

void notice_visit_neighbours(board_visitor *visit, void *data)
{
    if (!settings.sharing || !state_enter())
        return;
    struct posting own = state.posting;
    state_unlock();
    board_visit(own.path, visit, data);
}

void notice_add_gpu(CUdevice device)
{
    if (device < 0 || device >= DEVICE_LIMIT || state_is_interrupted())
        return;
    CUuuid uuid = gpu_uuid(device);
    state_lock();
    state.gpus_in_use |= (uint64_t)1 << device;
    state.private_notice.gpus[device].uuid = state.notice->gpus[device].uuid = uuid;
    state_unlock();
}

CUuuid notice_uuid_of(CUdevice device)
{
    if (!(state.gpus_in_use >> device & 1) || !state_enter())
        return gpu_uuid(device);
    CUuuid uuid = state.private_notice.gpus[device].uuid;
    state_unlock();
    return uuid;
}

/* A neighbour that has the old notice mapped is not to wait for its answer. */
static void retire(const struct posting *old)
{
    for (int device = 0; device < DEVICE_LIMIT; device++)
        old->notice->gpus[device].loan.bytes = old->notice->gpus[device].loan.ready_bytes = 0;
    slow_call_begin(NULL);
    board_remove(old);
    board_unmap(old);
    slow_call_end(NULL);
}

/* A zeroed posting stands for the private notice. */
static void change_to(struct posting posting)
{
    struct posting old = state.posting;
    uint64_t settles_at = state.notice->settles_at;
    state.posting = posting;
    state.notice = posting.notice ?: &state.private_notice;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        state.notice->gpus[device].uuid = state.private_notice.gpus[device].uuid;
    state.notice->settles_at = settles_at;
    FOR_EACH_ACCOUNT (account)
        notice_update(account);
    notice_note_progress(true);
    if (old.notice)
        retire(&old);
}

void notice_post(void)
{
    if (!settings.sharing)
        return;
    struct posting posting = state.posting;
    slow_call_begin(NULL);
    bool is_needed = !posting.notice || !board_shows(&posting);
    bool is_posted = is_needed && board_post(&posting);
    if (is_needed && !is_posted && !this_thread.is_keeper)
        log_line(VERBOSITY_DEBUG, "cannot write to " BOARD_FOLDER " (%s); the cache is not shared",
                 strerror(errno));
    slow_call_end(NULL);
    if (is_posted)
        change_to(posting);
}

void notice_withdraw(void)
{
    if (state.posting.notice)
        change_to((struct posting){0});
}

/* Less than the floor is small beside the context, which a neighbour has to wait for anyway. */
bool notice_has_large_loan(void)
{
    for (int device = 0; state.posting.notice && device < DEVICE_LIMIT; device++)
        if (notice_loan_on(device)->ready_bytes > BUDGET_FLOOR)
            return true;
    return false;
}

/* A cache that is left is free only when the process is gone. The notice says to wait for that. */
void notice_leave(void)
{
    if (!state_enter_or_give_up())
        return;
    struct posting own = state.posting;
    bool is_awaited = notice_has_large_loan();
    state_unlock();
    if (own.notice && own.owner == getpid() && !is_awaited)
        board_remove(&own);
}
