/*
 * Where one user's pooled processes find each other. A process with a cache has an entry: a file in
 * /dev/shm, under a random name that no other user can take first. The driver itself opens and maps
 * files, so no sandbox forbids that, and the mapping holds no descriptor that the host could close.
 * Any field may be damaged, so none is an index or a pointer, and no wait for one is unbounded.
 */
#pragma once

#include "interpose/driver/cuda_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* Times are on this clock, which is the same in every container. */
#define REGISTRY_CLOCK CLOCK_REALTIME

#define REGISTRY_FOLDER "/dev/shm"
#define REGISTRY_PREFIX "gpupool." /* before the process ID, a dot and six random characters */

enum { ENTRY_GPUS = 64 };

/* The cache on one GPU, as its neighbours see it. */
struct reclaimable {
    _Atomic uint64_t bytes;       /* that the driver would get back, if the GPU is idle */
    _Atomic uint64_t ready_bytes; /* the part of those that waits for no kernel */
    _Atomic uint64_t asked_at;    /* when a neighbour asked for them; 0 once that is answered */
};

/* Different releases meet here, so a change of layout needs a new value of registry.c's MAGIC. */
struct process_entry {
    _Atomic uint64_t magic;
    _Atomic uint32_t wake_futex; /* on which the reclaimer sleeps */
    _Atomic uint32_t is_working; /* the reclaimer is awake, and so may be held up in the driver */
    _Atomic uint64_t seen_at;    /* when the reclaimer last woke, slept or released something */
    _Atomic uint64_t settles_at; /* when the reclaimer's last release ended, or will have */
    struct {
        CUuuid uuid;
        struct reclaimable reclaimable;
    } gpus[ENTRY_GPUS]; /* by the process's own numbers */
};

/* An entry that is mapped into this process. */
struct attachment {
    struct process_entry *entry;
    char path[48];
    pid_t owner;    /* as its own container numbers it */
    bool has_ended; /* its process has died, or called exec */
};

/* False if the system refuses. */
bool registry_add(struct attachment *attachment);

/* False once the process has changed its user, or someone has removed the file. */
bool registry_lists(const struct attachment *attachment);

void registry_detach(const struct attachment *attachment);
void registry_remove(const struct attachment *attachment);

struct visitor {
    void (*visit)(const struct attachment *attachment, void *data);
    void *data;
};

/* Visits the entries but the one at `own`, and removes those whose process is long gone. */
void registry_visit(const char *own, struct visitor visitor);

/*
 * registry_visit(), except that it is for `adopter` to detach each entry. False if one may have
 * been missed, such as a file that its owner has yet to write.
 */
bool registry_attach_each(const char *own, struct visitor adopter);

/* Asks the kernel again, whatever `has_ended` says. False if there is no telling. */
bool registry_owner_lives(const struct attachment *attachment);

/* From then on, the driver has its memory back. */
bool registry_owner_is_gone(const struct attachment *attachment);

/* Notes the request, unless one is open already, and wakes the reclaimer. */
void registry_ask(struct process_entry *entry, struct reclaimable *reclaimable);

void registry_wake(struct process_entry *entry);

/*
 * Sleeps until the futex differs from `heard`, a signal comes, or it is `until` on
 * clock_nanoseconds().
 */
void registry_sleep(struct process_entry *entry, uint32_t heard, uint64_t until);
