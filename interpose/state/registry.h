/*
 * Where one user's pooled processes find each other. A process with a cache has a notice: a file in
 * /dev/shm, under a random name that no other user can take first. The driver itself opens and maps
 * files, so no sandbox forbids that, and the mapping holds no descriptor that the host could close.
 * Any field may be damaged, so none is an index or a pointer, and no wait for one is unbounded.
 * Call these without the lock.
 */
#pragma once

#include "interpose/driver/cuda_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* Times are on this clock, which is the same in every container. */
#define BOARD_CLOCK CLOCK_REALTIME

#define BOARD_FOLDER "/dev/shm"
#define BOARD_PREFIX "gpupool." /* before the process ID, a dot and six random characters */

enum { NOTICE_GPUS = 64 };

/* The cache on one GPU, as its neighbours see it. */
struct loan {
    _Atomic uint64_t bytes;       /* that the driver would get back, if the GPU is idle */
    _Atomic uint64_t ready_bytes; /* the part of those that waits for no kernel */
    _Atomic uint64_t asked_at;    /* when a neighbour asked for them; 0 once that is answered */
};

/* Different releases meet here, so a change of layout needs a new value of registry.c's MAGIC. */
struct notice {
    _Atomic uint64_t magic;
    _Atomic uint32_t bell;       /* a futex, on which the keeper sleeps */
    _Atomic uint32_t is_working; /* the keeper is awake, and so may be held up in the driver */
    _Atomic uint64_t seen_at;    /* when the keeper last woke, slept or released something */
    _Atomic uint64_t settles_at; /* when the keeper's last release ended, or will have */
    struct {
        CUuuid uuid;
        struct loan loan;
    } gpus[NOTICE_GPUS]; /* by the process's own numbers */
};

/* A notice that is mapped into this process. */
struct posting {
    struct notice *notice;
    char path[48];
    pid_t owner;    /* as its own container numbers it */
    bool has_ended; /* its process has died, or called exec */
};

/* False if the system refuses. */
bool board_post(struct posting *posting);

/* False once the process has changed its user, or someone has removed the file. */
bool board_shows(const struct posting *posting);

void board_unmap(const struct posting *posting);
void board_remove(const struct posting *posting);

typedef void board_visitor(const struct posting *posting, void *data);

/* Visits the notices but the one at `own`, and removes those whose process is long gone. */
void board_visit(const char *own, board_visitor *visit, void *data);

/* From then on, the driver has its memory back. */
bool board_owner_is_gone(const struct posting *posting);

/* Notes the request, unless one is open already, and wakes the keeper. */
void board_ask(struct notice *notice, struct loan *loan);

void board_ring(struct notice *notice);

/* Until the bell differs from `heard`, a signal comes, or it is `until` on clock_nanoseconds(). */
void board_sleep(struct notice *notice, uint32_t heard, uint64_t until);
