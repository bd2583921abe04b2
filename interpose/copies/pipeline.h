/*
 * A staged copy has three stages, which overlap. Threads populate the program's pages, threads copy
 * between those pages and the slots, and the GPU transfers between the slots and its memory.
 */
#pragma once

#include "interpose/copies/transfers.h"

#include <sched.h>

/*
 * Returns the offset up to which the data has arrived, with no thread and no transfer still at
 * work. It falls short at a bad page, at an error, when the workers have gone, or if another copy
 * has them.
 */
WITHOUT_LOCK size_t pipeline_run(const struct plan *plan, struct context *context, CUstream stream,
                                 const cpu_set_t *cpus);
