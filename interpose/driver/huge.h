/*
 * Pinned segments that gpupool maps and the driver only registers. Like the driver's own they are
 * shared memory, but the driver would get and pin them 4 KiB at a time, on one thread.
 */
#pragma once

#include "interpose/driver/current.h"
#include "interpose/driver/extent.h"

/* The three functions of a source. A failure to allocate leaves it to the driver's own. */
CUresult huge_allocate(struct extent *extent);
CUresult huge_free(const struct extent *extent);
void huge_unmap(const struct extent *extent);

/* Whether registering memory in the current context locks its pages, as allocating them does. */
bool huge_registering_pins(void);

/* Whether the current context can have such segments. One that shares the host's memory cannot. */
bool huge_is_possible(void);
