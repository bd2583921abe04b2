/*
 * The allocations that ran out of memory. The record has the first at each place. A program may
 * catch errors for ever and then die of one, so the latest waits outside the record, and is added
 * to each copy of it. One thread at a time.
 */
#pragma once

#include "report/record/format.h"
#include "report/stacks/stack.h"

enum { FAILURE_LIMIT = 20 };

struct failed_request {
    struct stack *stack;
    struct memory memory;
    size_t size;
    enum framework framework; /* see struct post_mortem_record */
    bool was_refused;
};

/* Whether the record would keep a failure at this place for good. */
bool failures_is_new(const struct stack *stack);

/* Notes the request, with who holds its memory now. */
void failures_note(const struct failed_request *request, const struct card_use *card);

/* A copy of the record with the latest failure in it, for the caller to free; or NULL. */
struct record *failures_copy_record(const struct record *record);
