/*
 * An event that stands for all of a context's work so far. Waiting for it is what the driver's free
 * does. cuCtxSynchronize does more: it empties the stream-ordered pool, and visits every stream.
 */
#pragma once

#include "interpose/driver/driver.h"

/* One thread's at a time: recording it again would move the point that the thread waits for. */
struct marker {
    CUevent event; /* NULL before its first use; it goes with the context */
    unsigned flag_changes;
    atomic_bool is_awaited; /* its thread has recorded it, and can no longer harm a capture */
    struct marker *next, *next_spare;
};

/* A context's. Zero it. */
struct markers {
    struct marker *all, *spares;
};

/*
 * A list of markers needs the lock. Taking one gives NULL if the driver has no such events, or the
 * host no memory.
 */
struct marker *marker_take(struct markers *markers);
void marker_return(struct markers *markers, struct marker *marker);
unsigned markers_awaited(const struct markers *markers);
void markers_forget(struct markers *markers);

/* A marker is recorded without the lock, in the owning context. */
CUresult marker_record(struct marker *marker, CUcontext owner);

/* An event on which a thread sleeps or spins, as the current context's flags say. */
CUresult marker_create_event(CUevent *event);

/* Waits for a stream's work so far. cuStreamSynchronize would also trim stream-ordered pools. */
CUresult marker_await_stream(CUstream stream);

/* After a call that sets a context's flags, so that the events are made anew. Returns `result`. */
CUresult markers_note_flag_change(CUresult result);
