/* How the pool steps aside when the process begins to exit. */
#pragma once

#include "interpose/state/state.h"

/* Call once a context exists, so that the pool's handler runs before the driver's. */
void exiting_watch(void);

void exiting_pause_once(void);

/* Without the lock, as an allocation or a free returns. */
static inline void exiting_give_way(void)
{
    if (atomic_load_explicit(&state.exiting, memory_order_relaxed))
        exiting_pause_once();
}
