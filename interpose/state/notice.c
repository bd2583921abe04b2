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
    if (!state.notice)
        post();
    CUuuid uuid = gpu_uuid(device);
    state_lock();
    if (!board_loan_on(state.notice, &uuid))
        state.notice->gpus[device].uuid = uuid;
    state_unlock();
}

struct loan *notice_loan_for(struct memory memory)
{
    struct notice *notice = state.notice;
    return kinds[memory.kind].is_on_gpu ? &notice->gpus[memory.device].loan : &notice->host;
}

static bool shares_a_gpu(const struct posting *other)
{
    for (size_t i = 0; i < DEVICE_LIMIT; i++)
        if (board_loan_on(other->notice, &state.notice->gpus[i].uuid))
            return true;
    return false;
}

static void find_survivor(const struct posting *other, void *found)
{
    *(bool *)found |= board_owner_runs(other) && shares_a_gpu(other);
}

static void remove_if_ended(const struct posting *other, void *unused)
{
    (void)unused;
    if (!board_owner_runs(other) && shares_a_gpu(other))
        board_remove(other);
}

static bool has_cache_on_a_gpu(const struct notice *notice)
{
    for (size_t i = 0; i < DEVICE_LIMIT; i++)
        if (notice->gpus[i].loan.bytes > 0)
            return true;
    return false;
}

/*
 * The cache is free only when the process is gone, and the notice tells a neighbour to wait for
 * that. So it stays, and the last process on a GPU clears the board.
 */
void notice_leave(void)
{
    const struct posting *own = own_posting();
    if (!own || own->owner != getpid())
        return;
    own->notice->has_left = true;
    bool has_survivor = false;
    board_visit(own, find_survivor, &has_survivor);
    if (!has_survivor)
        board_visit(own, remove_if_ended, NULL);
    if (!has_survivor || !has_cache_on_a_gpu(own->notice))
        board_remove(own);
}

void notice_disown(void)
{
    if (own_posting())
        board_detach(&state.posting);
}
