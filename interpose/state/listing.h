/*
 * The registry's entries, kept mapped from one cudaMemGetInfo to the next. Finding and mapping them
 * takes many times as long as the driver's call. No figure is kept: each visit reads the entries.
 */
#pragma once

#include "interpose/state/registry.h"

/*
 * registry_visit(), just after the driver has said that `free_bytes` are free on `device`. Returns
 * whether it has left new mappings, for which the caller must see to a listing_drop().
 */
bool listing_visit(CUdevice device, size_t free_bytes, const char *own, struct visitor visitor);

bool listing_has_mappings(void);

/* Waits for nothing: a thread that is visiting unmaps the entries as it finishes. */
void listing_drop(void);
