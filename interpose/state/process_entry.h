/* This process's notice. It is on the board only while the reclaimer runs, and otherwise private.
 */
#pragma once

#include "base/clock.h"
#include "interpose/state/state.h"

/* The longest that a query or an exit waits for one of the reclaimer's releases. */
enum { RELEASE_TIMEOUT = 100 * MILLISECOND };

/* Without the lock. Notes that the process uses this GPU. */
void process_entry_add_gpu(CUdevice device);

/* Without the lock. gpu_uuid(), which a checkpointed process can no longer ask the driver for. */
CUuuid process_entry_uuid_of(CUdevice device);

/* Without the lock. registry_visit(), unless GPUPOOL_SHARING is off. */
void process_entry_visit_neighbours(registry_visitor *visit, void *data);

static inline struct reclaimable *process_entry_reclaimable_on(int device)
{
    return &state.entry->gpus[device].reclaimable;
}

static inline size_t reclaimable_bytes_of(const struct budget *budget)
{
    return budget->is_reclaimable ? budget_returnable(budget) + budget->leaving_page_bytes : 0;
}

/* With the lock held, after a change to the account's cache. One loan covers a GPU's kinds. */
static inline void process_entry_update(const struct account *account)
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

/*
 * These two need the lock and may drop it. They are for the reclaimer, and for the thread that is
 * about to start it. Posting again replaces a notice that neighbours can no longer see.
 */
void process_entry_publish(void);
void process_entry_withdraw(void);

/* Tells those who wait for the reclaimer that it has not stopped. */
static inline void process_entry_note_progress(bool is_working)
{
    state.entry->seen_at = clock_read(REGISTRY_CLOCK);
    state.entry->is_working = is_working;
}

/* The program cannot know when the reclaimer releases, so its queries are told to wait meanwhile.
 */
static inline void process_entry_settles_in(uint64_t nanoseconds)
{
    if (!this_thread.is_reclaimer)
        return;
    process_entry_note_progress(true);
    state.entry->settles_at = clock_read(REGISTRY_CLOCK) + nanoseconds;
}

/* With the lock held. Whether so much is on offer that a neighbour may be counting on it. */
bool process_entry_has_much_reclaimable(void);

/* Without the lock, as the process ends. */
void process_entry_leave(void);
