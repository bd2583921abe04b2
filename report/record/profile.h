/*
 * Adds up the figures of each call stack in this process's record. One thread at a time, in the
 * order of events.
 */
#pragma once

#include "report/record/event.h"
#include "report/record/format.h"

/*
 * Beyond so many pairs of a stack and a memory, new ones share a sample that has no stack. Copies
 * may have as many again.
 */
enum { SAMPLE_LIMIT = 20000 };

/* Whether there is to be a record: for a profile, or for `check` to read after a kill. */
extern bool profile_is_recorded;

/* Call once the settings are read. */
void profile_configure(void);

/* For timing a call only if it is recorded. */
static inline uint64_t profile_clock(void)
{
    return profile_is_recorded ? clock_nanoseconds() : 0;
}

void profile_note(const struct event *event);
void profile_note_copy(struct stack *stack, enum copy_direction direction, size_t size,
                       uint64_t nanoseconds);

/* An allocation has run out of memory. The record keeps who held that memory. */
void profile_note_failure(const struct stack *stack, struct memory memory, size_t size);

/* The process uses so much of a GPU now, apart from what gpupool has cached. */
void profile_note_card(int device, size_t bytes);

/* NULL if nothing has been allocated in the space. */
struct space_record *profile_space(size_t number);

/* The record, with its duration brought up to now; or NULL if nothing has been noted. */
struct record *profile_so_far(void);

/* A count that moves whenever a figure does. */
uint64_t profile_changes(void);

/* From any thread. Whether this very process has a record: the child of a vfork has not. */
bool profile_has_begun(void);
