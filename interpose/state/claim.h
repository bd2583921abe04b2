/*
 * The driver keeps its own calls clear of captures and teardowns. The program cannot do that for
 * calls that the pool makes on its own account, so a thread claims the context while it makes one.
 * A thread that has a claim never waits for another: see state_wait().
 */
#pragma once

#include "interpose/state/context.h"

/*
 * Makes a call in the context under a claim, where no capture mode can object to it. Fails without
 * calling if the context is closing or gone.
 */
MAY_DROP_LOCK CUresult claim_run(struct context *context, enum claim claim,
                                 CUresult (*call)(void *), void *argument);
