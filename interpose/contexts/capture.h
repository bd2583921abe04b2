/*
 * Graph captures under way. Synchronising a context invalidates them, from any thread and in any
 * mode, and only the driver knows which calls they forbid. So while there is one, it decides.
 */
#pragma once

#include "interpose/state/context.h"

/*
 * Before and after a call that begins a capture. capture_announce() stops the pool from waiting,
 * and gives NULL if the driver is sure to refuse. capture_began() returns `result`.
 */
WITHOUT_LOCK struct capture *capture_announce(CUstream stream, bool is_for_graphics);
WITHOUT_LOCK CUresult capture_began(struct capture *capture, CUresult result);

/* Before and after a call that may end the stream's capture. */
WITHOUT_LOCK struct capture *capture_unlist(CUstream stream);
WITHOUT_LOCK CUresult capture_ended(struct capture *capture, CUresult result);

/*
 * After a teardown of `handle`. Forgets the captures that went with it: all but those of
 * `survivor`, which is the ID that the handle has now.
 */
NEEDS_LOCK void capture_forget(CUcontext handle, context_id survivor);
