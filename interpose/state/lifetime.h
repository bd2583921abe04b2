/* How a context comes onto the books, and how it leaves them. */
#pragma once

#include "interpose/state/context.h"
#include "report/record/event.h"

/* Called once, without the lock, as the first context is recorded. Set it before any hook runs. */
extern void (*lifetime_on_first_context)(void);

/* With the lock held, which it may drop. Finds or records the current context, whose ID is `id`. */
MAY_DROP_LOCK struct context *lifetime_learn(context_id id);

/* Whether a thread is asking the driver about a new context, which would end a capture. */
NEEDS_LOCK bool lifetime_is_learning(void);

/* Without the lock. Records a context, or the current one for NULL. Returns its owner's ID. */
WITHOUT_LOCK context_id lifetime_learn_handle(CUcontext handle);

/* With the lock held, before a new block is recorded. Most programs never use the other kinds. */
NEEDS_LOCK void lifetime_note_use(struct account *account);

/* Drops the records of a context that the driver has destroyed. `loss` is its live blocks'. */
NEEDS_LOCK void lifetime_forget(struct context *context, enum event_type loss);
