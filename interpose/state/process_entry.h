/* This process's notice. It is on the board only while the reclaimer runs, and otherwise private.
 */
#pragma once

#include "interpose/state/registry.h"
#include "interpose/state/state.h"

/* Without the lock. Notes that the process uses this GPU. */
WITHOUT_LOCK void process_entry_add_gpu(CUdevice device);

unsigned process_entry_gpu_count(void);

/* Without the lock. gpu_uuid(), which a checkpointed process can no longer ask the driver for. */
WITHOUT_LOCK CUuuid process_entry_uuid_of(CUdevice device);

/* Without the lock. registry_visit(), unless GPUPOOL_SHARING is off. */
WITHOUT_LOCK void process_entry_visit_neighbours(registry_visitor *visit, void *data);

NEEDS_LOCK struct process_entry *process_entry_current(void);
NEEDS_LOCK struct reclaimable *process_entry_reclaimable_on(int device);

/* With the lock held, after a change to the account's cache. One loan covers a GPU's kinds. */
NEEDS_LOCK void process_entry_update(const struct account *account);

/*
 * These two need the lock and may drop it. They are for the reclaimer, and for the thread that is
 * about to start it. Posting again replaces a notice that neighbours can no longer see.
 */
MAY_DROP_LOCK void process_entry_publish(void);
MAY_DROP_LOCK void process_entry_withdraw(void);

/* Tells those who wait for the reclaimer that it has not stopped. */
NEEDS_LOCK void process_entry_note_progress(bool is_working);

/* The program cannot know when the reclaimer releases, so its queries are told to wait meanwhile.
 */
NEEDS_LOCK void process_entry_settles_in(uint64_t nanoseconds);

/* With the lock held. Whether so much is on offer that a neighbour may be counting on it. */
NEEDS_LOCK bool process_entry_has_much_reclaimable(void);

/* Without the lock, as the process ends. */
WITHOUT_LOCK void process_entry_leave(void);

/* In the child of a fork, whose mapping would tell neighbours that the parent lives. */
void process_entry_detach_from_parent(void);
