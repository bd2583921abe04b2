/*
 * A staged copy has three stages, which overlap. Threads populate the program's pages, threads copy
 * between those pages and the slots, and the GPU transfers between the slots and its memory.
 */
#pragma once

#include "interpose/copies/tasks.h"
#include "interpose/driver/ring.h"

/*
 * Returns the offset up to which the data has arrived, once no thread is at work on it. That falls
 * short at a bad page, at an error, at exit and when the workers have gone. Only the holder of the
 * stream lock may call this.
 */
size_t pipeline_run(const struct plan *plan, const struct ring *ring, const struct caller *caller);
