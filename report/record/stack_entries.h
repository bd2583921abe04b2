/* Call stacks as entries of this process's record. One thread at a time. */
#pragma once

#include "report/record/format.h"
#include "report/stacks/stack.h"

/* Adds what the record lacks of a stack. Returns its innermost frame, or 0 if it does not fit. */
entry_id stack_entries_add(const struct stack *stack);
