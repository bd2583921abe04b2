/* How a context gets its records, and how it loses them. */
#pragma once

#include "interpose/state/context.h"
#include "report/record/event.h"

/* Sets up what a process with a context or a thread of gpupool's needs. Set it before any hook. */
extern void (*lifetime_on_first_use)(void);

/* Calls that function, unless it has been called. */
WITHOUT_LOCK void lifetime_begin(void);

/* Finds or records the current context, whose ID is `id`. */
MAY_DROP_LOCK struct context *lifetime_learn(context_id id);

/* Whether a thread is asking the driver about a new context, which would end a capture. */
NEEDS_LOCK bool lifetime_is_learning(void);

/* Records a context, or the current one for NULL. Returns its owner's ID. */
WITHOUT_LOCK context_id lifetime_learn_handle(CUcontext handle);

/* Joins an account to its GPU's before its first block. Most programs use only two kinds. */
NEEDS_LOCK void lifetime_note_use(struct account *account);

/* Drops the records of a context that the driver has destroyed. `loss` is its live blocks'. */
NEEDS_LOCK void lifetime_forget(struct context *context, enum event_type loss);
