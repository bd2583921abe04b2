/* How much of each card the process uses, for the profile to say what it does not explain. */
#pragma once

#include "interpose/state/locking.h"

/*
 * Does nothing unless there is a profile. Call while the contexts still exist: the later the
 * better, as modules are loaded when first used.
 */
WITHOUT_LOCK void card_use_measure(void);
