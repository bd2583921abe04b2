/*
 * Where one user's pooled processes find each other. Each has a notice, in a System V segment of
 * its own. A segment has no name that another user could take, cannot be truncated under a reader,
 * and holds no descriptor that the host could close. Any field may be damaged, so none is an index
 * or a pointer, and no wait for one is unbounded. Call these without the lock.
 */
#pragma once

#include "interpose/driver/cuda_api.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* Times are on this clock, which is the same in every container. */
#define BOARD_CLOCK CLOCK_REALTIME

enum { NOTICE_GPUS = 64 };

/* The cache on one GPU, as its neighbours see it. */
struct loan {
    _Atomic uint64_t bytes;    /* that the driver would get back */
    _Atomic uint64_t asked_at; /* when a neighbour asked for them; 0 once that is answered */
};

/* Different releases meet here, so a change of layout needs a new value of board.c's MAGIC. */
struct notice {
    _Atomic uint64_t magic;
    _Atomic uint32_t bell;       /* a futex, on which the keeper sleeps */
    _Atomic uint64_t ended_at;   /* when a neighbour first found the process ended; or 0 */
    _Atomic uint64_t settles_at; /* when the keeper's last release ended, or will have */
    struct {
        CUuuid uuid;
        struct loan loan;
    } gpus[NOTICE_GPUS]; /* by the process's own numbers */
};

/* A notice that is attached to this process. */
struct posting {
    struct notice *notice;
    int id;
    pid_t owner; /* 0 if it is in a container whose processes cannot be seen from here */
};

/* False if the system refuses. */
bool board_post(struct posting *posting);
void board_detach(const struct posting *posting);

/* The notice goes once no process has it attached. */
void board_remove(const struct posting *posting);

/* Visits the notices of other processes, and removes those whose process is long gone. */
void board_visit(const struct posting *own, void (*visit)(const struct posting *, void *),
                 void *data);

/* From then on, the driver has its memory back. */
bool board_owner_is_gone(const struct posting *posting);

/* NULL if the process does not use that GPU. */
struct loan *board_loan_on(struct notice *notice, const CUuuid *uuid);

/* Notes the request, unless one is open already, and wakes the keeper. */
void board_ask(struct notice *notice, struct loan *loan);

void board_ring(struct notice *notice);

/* Until the bell differs from `heard`, or until a time on clock_nanoseconds() unless that is 0. */
void board_sleep(struct notice *notice, uint32_t heard, uint64_t until);
