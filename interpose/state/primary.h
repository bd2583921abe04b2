/* What the pool knows of each device's primary context. */
#pragma once

#include "interpose/driver/driver.h"
#include "interpose/state/state.h"

/* NULL if the device has never been seen to have one. */
WITHOUT_LOCK CUcontext primary_handle(CUdevice device);

/* Only for a context that is active, as a green one's is: asking would otherwise create it. */
CUcontext primary_ask_for_handle(CUdevice device);

NEEDS_LOCK bool primary_is_retained(CUdevice device);

/* Counts a reference off. False if another is known to remain, so that the context will too. */
WITHOUT_LOCK bool primary_loses_last_reference(CUdevice device);

/* After a call that takes a reference if it succeeds. `handle` may be NULL. Returns `result`. */
WITHOUT_LOCK CUresult primary_note_reference(CUresult result, CUdevice device,
                                             const CUcontext *handle);
