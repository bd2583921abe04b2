/*
 * How cached memory is reclaimed. The cases need the pool, and run on either driver in the
 * contract's harness. A case that needs the simulated driver is skipped on a real one.
 */
#pragma once

#include "tests/contract/contract.h"

#include <sys/types.h>

/* The driver's own figure for the free memory, as nvidia-smi would give it. */
size_t vacant(void);

/* Allocates `size` bytes in eight blocks and frees them. */
void cycle_blocks(enum kind kind, size_t size);

/* Repeats cycle_blocks(), for the cache to earn the size. */
void cache(enum kind kind, size_t size);

/* A fifth of what is vacant, in eight times a whole number of pages. */
size_t a_fifth(void);

void skip_on_a_real_gpu(void);

/* Another pooled process on the same card, which does as it is told. */
struct neighbour {
    pid_t process;
    int socket;
};

/* Starts the case afresh with these variables, on a card that can be shared. Call it first. */
void share_the_card(const char *settings);

/* The neighbour's cache does not age, so that only a request can take it. `setting` may be NULL. */
struct neighbour neighbour_start(const char *setting);

enum order {
    CACHE_DEVICE, /* as cache() */
    CACHE_PINNED,
    CACHE_OTHER_KINDS, /* an array and a stream-ordered block */
    COUNT_DEVICE,      /* as cached() */
    COUNT_PINNED,
    TAKE,       /* allocates and keeps device memory */
    LEAVE_ONLY, /* takes all but so much of what is vacant */
    TRIM,
    RUN_KERNEL, /* until the process ends */
    CHURN,      /* the stress test's loop, with this seed */
    RESET,
    BECOME_NOBODY,
    END_MAIN_THREAD, /* another thread takes the orders from then on */
    EXEC,            /* a program that only waits; there is no answer */
    EXIT,            /* there is no answer */
};

void neighbour_tell(struct neighbour neighbour, enum order order, size_t size);
size_t neighbour_answer(struct neighbour neighbour);
size_t neighbour_do(struct neighbour neighbour, enum order order, size_t size);
void neighbour_reap(struct neighbour neighbour);

/* The path of a process's registry entry, until the next call; or NULL. */
const char *entry_of(pid_t process);

/* NULL if the process has no entry, or has not written it yet. */
struct process_entry *try_map_entry_of(pid_t process);

struct process_entry *map_entry_of(pid_t process);
bool maps_an_entry(pid_t process);

enum { NOBODY = 65534 };

/* With a seccomp filter, whose `action` is one of SECCOMP_RET_*. */
void forbid_system_call(unsigned number, unsigned action);

/* stress.c */
size_t churn(uint64_t seed);
