#include "interpose/state/process_entry.h"

#include "interpose/driver/gpu.h"
#include "report/io/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)DEVICE_LIMIT <= ENTRY_GPUS, "an entry has a row for each GPU");

static struct {
    struct attachment attachment GUARDED; /* zeroed while the process is not in the registry */
    struct process_entry private_entry GUARDED;
    _Atomic uint64_t released_at;
    _Atomic uint64_t gpus_in_use; /* a bit for each that has had a context */
} own;
RESET_IN_CHILD(own);

struct process_entry *process_entry_current(void)
{
    return own.attachment.entry ?: &own.private_entry;
}

struct attachment process_entry_attachment(void)
{
    return own.attachment;
}

struct reclaimable *process_entry_reclaimable_on(int device)
{
    return &process_entry_current()->gpus[device].reclaimable;
}

static size_t reclaimable_bytes_of(const struct budget *budget)
{
    return budget->is_reclaimable ? budget_returnable(budget) + budget->leaving_page_bytes : 0;
}

void process_entry_update(const struct account *account)
{
    const struct budget *budget = &account->budget;
    if (!budget->is_reclaimable)
        return;
    size_t bytes = reclaimable_bytes_of(budget);
    size_t ready_bytes = budget->returns_at_once ? bytes : 0;
    FOR_EACH_PARTNER (budget, partner) {
        bytes += reclaimable_bytes_of(partner);
        ready_bytes += partner->returns_at_once ? reclaimable_bytes_of(partner) : 0;
    }
    struct reclaimable *reclaimable = process_entry_reclaimable_on(account->memory.device);
    atomic_store_explicit(&reclaimable->bytes, bytes, memory_order_relaxed);
    atomic_store_explicit(&reclaimable->ready_bytes, ready_bytes, memory_order_relaxed);
}

void process_entry_note_progress(bool is_working)
{
    process_entry_current()->seen_at = clock_read(REGISTRY_CLOCK);
    process_entry_current()->is_working = is_working;
}

void process_entry_settles_in(uint64_t nanoseconds)
{
    uint64_t time = clock_read(REGISTRY_CLOCK) + nanoseconds;
    atomic_store_explicit(&own.released_at, time, memory_order_relaxed);
    if (!this_thread.is_reclaimer)
        return;
    process_entry_note_progress(true);
    process_entry_current()->settles_at = time;
}

uint64_t process_entry_released_at(void)
{
    return own.released_at;
}

void process_entry_visit_neighbours(struct visitor visitor)
{
    if (!settings.sharing || !state_lock_if_safe())
        return;
    struct attachment attachment = own.attachment;
    state_unlock();
    registry_visit(attachment.path, visitor);
}

RARE void process_entry_add_gpu(CUdevice device)
{
    if (device < 0 || device >= DEVICE_LIMIT || state_is_interrupted())
        return;
    CUuuid uuid = gpu_uuid(device);
    state_lock();
    own.gpus_in_use |= (uint64_t)1 << device;
    own.private_entry.gpus[device].uuid = process_entry_current()->gpus[device].uuid = uuid;
    state_unlock();
}

unsigned process_entry_gpu_count(void)
{
    return (unsigned)__builtin_popcountl(own.gpus_in_use);
}

CUuuid process_entry_uuid_of(CUdevice device)
{
    if (!(own.gpus_in_use >> device & 1) || !state_lock_if_safe())
        return gpu_uuid(device);
    CUuuid uuid = own.private_entry.gpus[device].uuid;
    state_unlock();
    return uuid;
}

/* A neighbour that has the old entry mapped is not to wait for its answer. */
MAY_DROP_LOCK static void retire(const struct attachment *old)
{
    for (int device = 0; device < DEVICE_LIMIT; device++)
        old->entry->gpus[device].reclaimable.bytes =
            old->entry->gpus[device].reclaimable.ready_bytes = 0;
    state_unlock();
    registry_remove(old);
    registry_detach(old);
    state_lock();
}

/* A zeroed attachment stands for the private entry. */
MAY_DROP_LOCK static void change_to(struct attachment attachment)
{
    struct attachment old = own.attachment;
    uint64_t settles_at = process_entry_current()->settles_at;
    own.attachment = attachment;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        process_entry_current()->gpus[device].uuid = own.private_entry.gpus[device].uuid;
    process_entry_current()->settles_at = settles_at;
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
    struct attachment attachment = own.attachment;
    state_unlock();
    bool is_needed = !attachment.entry || !registry_lists(&attachment);
    bool is_added = is_needed && registry_add(&attachment);
    if (is_needed && !is_added && !this_thread.is_reclaimer)
        log_line(VERBOSITY_DEBUG,
                 "cannot write to " REGISTRY_FOLDER " (%s); the cache is not shared",
                 strerror(errno));
    state_lock();
    if (is_added)
        change_to(attachment);
}

void process_entry_withdraw(void)
{
    if (own.attachment.entry)
        change_to((struct attachment){0});
}

/* Less than the floor is small beside the context, which a neighbour has to wait for anyway. */
bool process_entry_has_much_reclaimable(void)
{
    for (int device = 0; own.attachment.entry && device < DEVICE_LIMIT; device++)
        if (process_entry_reclaimable_on(device)->ready_bytes > BUDGET_FLOOR)
            return true;
    return false;
}

/* A cache that is left is free only when the process is gone. The entry says to wait for that. */
void process_entry_leave(void)
{
    if (!state_lock_or_give_up())
        return;
    struct attachment attachment = own.attachment;
    bool is_awaited = process_entry_has_much_reclaimable();
    state_unlock();
    if (attachment.entry && attachment.owner == getpid() && !is_awaited)
        registry_remove(&attachment);
}

UNANALYSED void process_entry_detach_from_parent(void)
{
    if (lock_try(&state.lock)) /* orders what follows after the writes of its last holder */
        lock_drop(&state.lock);
    if (own.attachment.entry)
        registry_detach(&own.attachment);
}
