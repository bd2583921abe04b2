/*
 * The cache is a loan. These cases need the pool, and run on either driver in the contract's
 * harness. Those that need something of the simulated driver's are skipped on a real one.
 */
#pragma once

#include "tests/contract/contract.h"

#include <sys/types.h>

/* The driver's own function. */
void *unhooked(const char *name);

/* The driver's own figure, as nvidia-smi would give it. */
size_t vacant(void);

size_t cached(enum kind kind);

/* Allocates `size` bytes in eight blocks and frees them. */
void cache(enum kind kind, size_t size);

/* A fifth of what is vacant, in eight times a whole number of pages. */
size_t a_fifth(void);

void skip_on_a_real_gpu(void);

/* Polls for up to 20 seconds, and fails if the condition never holds. */
#define AWAIT(condition)                                     \
    for (int polls = 0; !(condition); polls++, usleep(1000)) \
    CHECK(polls < 20000)

/* Another pooled process on the same card, which does as it is told. */
struct neighbour {
    pid_t process;
    int socket;
};

/* Call it first. It starts the case afresh with these variables, on a card that can be shared. */
void share_the_card(const char *settings);

/* Its cache does not age, so that only a request can take it. `setting` may be NULL. */
struct neighbour neighbour_start(const char *setting);

enum order {
    CACHE_DEVICE, /* as cache() */
    CACHE_PINNED,
    CACHE_OTHER_KINDS, /* an array and a stream-ordered block */
    COUNT_DEVICE,      /* as cached() */
    COUNT_PINNED,
    TAKE,       /* allocates and keeps device memory */
    RUN_KERNEL, /* until the process ends */
    CHURN,      /* the stress test's loop, with this seed */
    RESET,
    END_MAIN_THREAD, /* another thread takes the orders from then on */
    EXEC,            /* a program that only waits; there is no answer */
    EXIT,            /* nor is there to this one */
};

void neighbour_tell(struct neighbour neighbour, enum order order, size_t size);
size_t neighbour_answer(struct neighbour neighbour);
size_t neighbour_do(struct neighbour neighbour, enum order order, size_t size);
void neighbour_reap(struct neighbour neighbour);

/* The ID of a process's notice, or -1. A removed notice keeps its ID while it is attached. */
int notice_of(pid_t process);

/* False once the notice is removed, even if a process of another check is visiting it. */
bool has_notice(pid_t process);

struct notice *attach_notice_of(pid_t process);

/* stress.c */
size_t churn(uint64_t seed);
