/* How the pool steps aside when the process begins to exit. */
#pragma once

#include "interpose/state/locking.h"

/* An exit handler. Register it once a context exists, so that it runs before the driver's. */
WITHOUT_LOCK void exiting_begin(void);

/* Without the lock, as an allocation or a free returns. */
void exiting_give_way(void);
