/*
 * When copies are staged, and by how many threads. The cases need the pool and the simulated
 * driver. The program stands in for the C library's functions, to play a host whose cores are idle
 * unless a case says otherwise.
 */
#pragma once

#include "tests/contract/contract.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

extern struct played {
    const char *cpu_max; /* the cgroup's file; or NULL for none */
    atomic_bool is_crowded, is_old_kernel, is_real_time;
    void (*_Atomic on_populate)(void); /* runs in the thread that is about to populate a source */
} played;

/* The calling thread may use `count` CPUs from `first` on. A thread starts with the first four. */
void play_cpus(size_t first, size_t count);
bool runs_on_cpu(size_t cpu);

extern struct seen {
    atomic_int workers, rings_opened;
    _Atomic size_t yields,
        uploaded; /* `uploaded` counts the bytes that were populated for staging */
} seen;

int rings_mapped(void);
bool is_worker(void);

/* Copies a pattern to a new block and back, and checks it. Returns whether it was staged. */
bool round_trip(size_t size);

/* In milliseconds. Under a sanitizer, these cases outlast the usual hold. */
enum { UNTIL_RELEASED = 120000 };

#define EARNING (128 * MIB)
