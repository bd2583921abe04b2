/*
 * An event that stands for all of a context's work so far. Waiting for it is what the driver's free
 * does. cuCtxSynchronize does more: it empties the stream-ordered pool, and visits every stream.
 */
#pragma once

#include "interpose/driver.h"

/* One thread's at a time: recording it again would move the point that the thread waits for. */
struct marker {
    CUevent event; /* NULL before its first use; it goes with the context */
    unsigned flag_changes;
    struct marker *next;
};

/* With the lock held. NULL if the driver has no such events, or the host no memory. */
struct marker *marker_take(struct marker **spares);
void marker_return(struct marker **spares, struct marker *marker);
void markers_forget(struct marker *spares);

/* Without the lock, in the owning context. */
CUresult marker_record(struct marker *marker, CUcontext owner);

/* In the current context. An event on which a thread sleeps or spins, as the context's flags say.
 */
CUresult marker_create_event(CUevent *event);
