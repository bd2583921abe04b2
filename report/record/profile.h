/*
 * Adds up the figures of each call stack in this process's record. One thread at a time, in the
 * order of events.
 */
#pragma once

#include "report/record/event.h"
#include "report/record/format.h"

/* Whether there is to be a record: for a profile, or for `check` to read after a kill. */
extern bool profile_is_recorded;

/* Call once the settings are read. */
void profile_configure(void);

/* For timing a call only if it is recorded. */
static inline uint64_t profile_clock(void)
{
    return profile_is_recorded ? clock_nanoseconds() : 0;
}

/* Moves the record on to a change at `now`, of a call from `start`. False if there is no record. */
bool profile_begin_change(uint64_t start, uint64_t now);

void profile_note(const struct event *event);
void profile_note_copy(struct stack *stack, enum copy_direction direction, size_t size,
                       uint64_t nanoseconds);

/* From any thread. Adds bits to the state, which the record gets at its next change. */
void profile_note_framework(enum framework framework, unsigned bits);
unsigned profile_framework_state(enum framework framework);

/* The process uses so much of a GPU now, apart from what gpupool has cached. */
void profile_note_card(int device, size_t bytes);

/* The record, with its duration brought up to now; or NULL if nothing has been noted. */
struct record *profile_so_far(void);

/* A count that moves whenever a figure does. */
uint64_t profile_changes(void);

/* From any thread, and without a system call. Whether anything has been noted since a fork. */
bool profile_is_open(void);

/* From any thread. Whether this very process has a record: the child of a vfork has not. */
bool profile_has_begun(void);
