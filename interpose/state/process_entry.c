#include "interpose/state/process_entry.h"

#include "interpose/driver/gpu.h"
#include "report/io/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)DEVICE_LIMIT <= ENTRY_GPUS, "an entry has a row for each GPU");

void process_entry_visit_neighbours(registry_visitor *visit, void *data)
{
    if (!settings.sharing || !state_lock_if_safe())
        return;
    struct attachment own = state.attachment;
    state_unlock();
    registry_visit(own.path, visit, data);
}

void process_entry_add_gpu(CUdevice device)
{
    if (device < 0 || device >= DEVICE_LIMIT || state_is_interrupted())
        return;
    CUuuid uuid = gpu_uuid(device);
    state_lock();
    state.gpus_in_use |= (uint64_t)1 << device;
    state.private_entry.gpus[device].uuid = state.entry->gpus[device].uuid = uuid;
    state_unlock();
}

CUuuid process_entry_uuid_of(CUdevice device)
{
    if (!(state.gpus_in_use >> device & 1) || !state_lock_if_safe())
        return gpu_uuid(device);
    CUuuid uuid = state.private_entry.gpus[device].uuid;
    state_unlock();
    return uuid;
}

/* A neighbour that has the old notice mapped is not to wait for its answer. */
static void retire(const struct attachment *old)
{
    for (int device = 0; device < DEVICE_LIMIT; device++)
        old->entry->gpus[device].reclaimable.bytes =
            old->entry->gpus[device].reclaimable.ready_bytes = 0;
    state_unlock();
    registry_remove(old);
    registry_detach(old);
    state_lock();
}

/* A zeroed posting stands for the private notice. */
static void change_to(struct attachment attachment)
{
    struct attachment old = state.attachment;
    uint64_t settles_at = state.entry->settles_at;
    state.attachment = attachment;
    state.entry = attachment.entry ?: &state.private_entry;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        state.entry->gpus[device].uuid = state.private_entry.gpus[device].uuid;
    state.entry->settles_at = settles_at;
    FOR_EACH_ACCOUNT (account)
        process_entry_update(account);
    process_entry_note_progress(true);
    if (old.entry)
        retire(&old);
}

void process_entry_publish(void)
{
    if (!settings.sharing)
        return;
    struct attachment attachment = state.attachment;
    state_unlock();
    bool is_needed = !attachment.entry || !registry_lists(&attachment);
    bool is_posted = is_needed && registry_add(&attachment);
    if (is_needed && !is_posted && !this_thread.is_reclaimer)
        log_line(VERBOSITY_DEBUG,
                 "cannot write to " REGISTRY_FOLDER " (%s); the cache is not shared",
                 strerror(errno));
    state_lock();
    if (is_posted)
        change_to(attachment);
}

void process_entry_withdraw(void)
{
    if (state.attachment.entry)
        change_to((struct attachment){0});
}

/* Less than the floor is small beside the context, which a neighbour has to wait for anyway. */
bool process_entry_has_much_reclaimable(void)
{
    for (int device = 0; state.attachment.entry && device < DEVICE_LIMIT; device++)
        if (process_entry_reclaimable_on(device)->ready_bytes > BUDGET_FLOOR)
            return true;
    return false;
}

/* A cache that is left is free only when the process is gone. The notice says to wait for that. */
void process_entry_leave(void)
{
    if (!state_lock_or_give_up())
        return;
    struct attachment own = state.attachment;
    bool is_awaited = process_entry_has_much_reclaimable();
    state_unlock();
    if (own.entry && own.owner == getpid() && !is_awaited)
        registry_remove(&own);
}
