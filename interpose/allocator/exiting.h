/* How the pool passes calls on to the driver once the process begins to exit. */
#pragma once

#include "interpose/state/locking.h"

/* An exit handler. Register it once a context exists, so that it runs before the driver's. */
WITHOUT_LOCK void exiting_begin(void);

/* Pauses an allocation or a free that is about to return, unless this thread is exiting. */
void exiting_pause(void);
