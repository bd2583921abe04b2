/* How much of each card the process uses, for the profile to say what it does not explain. */
#pragma once

#include "interpose/state/locking.h"
#include "report/record/format.h"

/*
 * Does nothing unless there is a profile. Call while the contexts still exist: the later the
 * better, as modules are loaded when first used.
 */
WITHOUT_LOCK void card_use_measure(void);

/* Who has the card that a memory is on, for a thread whose allocation of it has just failed. */
WITHOUT_LOCK struct card_use card_use_of(struct memory memory, bool asks_nvml);
