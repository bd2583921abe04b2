/*
 * Whether this process has a fault, and what gpupool could not check in it. Under `gpupool check`
 * and `compare`, both are kept in a file that every process of the program maps as it starts. The
 * command then learns of them however the process ends, and whatever it may no longer open or
 * write.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

/* Why a process's report cannot be relied on. A set of gaps has a bit for each. */
enum gap {
    GAP_UNFINISHED, /* from the first allocation until the last report */
    GAP_NO_REPORT,
    GAP_NO_TOTALS,
    GAP_NOT_INSPECTED,
    GAP_UNREADABLE,
    GAP_UNRECORDED,
    GAP_BYPASSED,
    GAP_COUNT
};

enum { OUTCOME_LIMIT = 1024, BOOT_ID_SIZE = 40 };

/* The file. Only the command of the same build reads it. */
struct outcomes {
    char boot_id[BOOT_ID_SIZE]; /* hosts that share a folder cannot share a mapping */
    atomic_bool has_fault;
    atomic_bool is_full; /* a process found no free entry */
    struct process_outcome {
        _Atomic pid_t process; /* 0 if the entry is free: a process with no gap gives it up */
        _Atomic unsigned gaps;
        char name[24];
    } entries[OUTCOME_LIMIT];
};

/* Runs at load, as the program may change its environment, its user or its root later. */
void outcome_open(void);

/* Noting an outcome takes no lock, and is safe in a signal handler. */
void outcome_note_fault(void);
void outcome_note_gap(enum gap gap);
void outcome_finish(void);

extern _Atomic unsigned outcome_gaps;

static inline bool outcome_has_begun(void)
{
    return atomic_load_explicit(&outcome_gaps, memory_order_relaxed) & 1U << GAP_UNFINISHED;
}

/* At each allocation. */
static inline void outcome_begin(void)
{
    if (!outcome_has_begun())
        outcome_note_gap(GAP_UNFINISHED);
}

/* The gaps that will remain after the last report. */
static inline unsigned outcome_lasting_gaps(void)
{
    return outcome_gaps & ~(1U << GAP_UNFINISHED);
}

/* Whether the command awaits a report of this very process, which the child of a vfork is not. */
bool outcome_is_awaited(void);

/* A clause that says what happened to the process. */
const char *outcome_cause(enum gap gap);

/* Gives "" if the kernel does not say. */
void outcome_read_boot_id(char id[BOOT_ID_SIZE]);

/* In the child of a fork. */
void outcome_reset(void);
