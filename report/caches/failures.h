/*
 * The allocations that ran out of memory. The record has the first at each place. A program may
 * catch errors for ever and then die of one, so it also has the latest, in its trailer. One thread
 * at a time.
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

/* Notes the request, with who holds its memory now. To find the holes takes longer. */
void failures_note(const struct failed_request *request, const struct card_use *card,
                   bool finds_holes);
