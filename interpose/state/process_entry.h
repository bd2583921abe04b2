/* This process's entry, which is in the registry only while the reclaimer runs. */
#pragma once

#include "interpose/state/registry.h"
#include "interpose/state/state.h"

/* Notes that the process uses this GPU. */
WITHOUT_LOCK void process_entry_add_gpu(CUdevice device);

unsigned process_entry_gpu_count(void);

/* gpu_uuid(), which a checkpointed process can no longer ask the driver for. */
WITHOUT_LOCK CUuuid process_entry_uuid_of(CUdevice device);

/* registry_visit(), unless GPUPOOL_SHARING is off. */
WITHOUT_LOCK void process_entry_visit_neighbours(struct visitor visitor);

/* Zeroed while the process is not in the registry. */
NEEDS_LOCK struct attachment process_entry_attachment(void);

NEEDS_LOCK struct process_entry *process_entry_current(void);
NEEDS_LOCK struct reclaimable *process_entry_reclaimable_on(int device);

/* Publishes a change to the account's cache. One figure covers all of a GPU's kinds. */
NEEDS_LOCK void process_entry_update(const struct account *account);

/*
 * Only the reclaimer, or the thread that is about to start it, publishes or withdraws the entry.
 * Publishing again replaces an entry that neighbours can no longer see.
 */
MAY_DROP_LOCK void process_entry_publish(void);
MAY_DROP_LOCK void process_entry_withdraw(void);

/* Tells those who wait for the reclaimer that it has not stopped. */
NEEDS_LOCK void process_entry_note_progress(bool is_working);

/* The program cannot know when the reclaimer releases, so its queries wait meanwhile. */
NEEDS_LOCK void process_entry_settles_in(uint64_t nanoseconds);

/* When the last release by any thread of the process ended, or will have. */
uint64_t process_entry_released_at(void);

/* Whether so much is on offer that a neighbour may be counting on it. */
NEEDS_LOCK bool process_entry_has_much_reclaimable(void);

/* Removes the entry as the process ends. */
WITHOUT_LOCK void process_entry_leave(void);

/* In the child of a fork, whose mapping would tell neighbours that the parent lives. */
void process_entry_detach_from_parent(void);
