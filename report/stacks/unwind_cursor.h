/* A walk of the calling thread's stack that applies every rule, and trusts no address. */
#pragma once

#include "report/stacks/unwind_rules.h"

/* What a walk may read of stacks. */
struct stack_view {
    uintptr_t start, end; /* the part of the thread's own that is in use; `end` is 0 on another */
    struct probe probe;
};

struct stack_view stack_view_from(uintptr_t sp);

/* No frame on the thread's own stack has a caller elsewhere, so there the kernel is not asked. */
static inline bool stack_view_read(struct stack_view *view, uintptr_t address, uintptr_t *word)
{
    bool is_readable = view->end ? view->start <= address && address <= view->end - sizeof *word
                                 : probe_is_readable(&view->probe, address, sizeof *word);
    if (is_readable)
        *word = word_at(address);
    return is_readable;
}

/* On aarch64 the top bits of a return address may be a signature. */
static inline uintptr_t without_signature(uintptr_t address)
{
    return address << 16 >> 16;
}

/* One frame's registers. */
struct cursor {
    uintptr_t pc;
    uintptr_t registers[FOLLOWED_COUNT];
    unsigned known;       /* a bit for each register */
    bool was_interrupted; /* by a signal, so `pc` is not a return address */
    struct stack_view view;
};

/* Whether a cursor knows the caller of the code at a return address that has no rules. */
bool cursor_can_leave_without_rules(struct probe *probe, uintptr_t pc);

/* Returns whether the walk is to go on. */
typedef bool cursor_visitor(const struct cursor *cursor, void *data);

/* Visits frames from the caller's outwards, for as long as their rules lead to readable memory. */
void cursor_walk(cursor_visitor *visit, void *data);
