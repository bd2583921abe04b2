/* Explaining an allocation that ran out of memory. Does nothing unless there is a profile. */
#pragma once

#include "interpose/state/locking.h"
#include "pool/kind.h"
#include "report/record/framework_state.h"
#include "report/stacks/unwind.h"

/* The module of PyTorch that asks the driver for memory, and says when it gives up. */
#define PYTORCH_ALLOCATOR "libc10_cuda.so"

/* The driver has refused the call at `site`. False if a framework will say if that is an error. */
WITHOUT_LOCK bool post_mortem_note_refusal(struct memory memory, size_t size,
                                           const struct site *site);

/* How a framework's attempts on this thread have ended. */
void post_mortem_note_success(void);
WITHOUT_LOCK void post_mortem_note_giving_up(enum framework framework, int device, size_t size,
                                             const struct site *site);
