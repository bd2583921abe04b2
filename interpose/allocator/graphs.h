/*
 * The memory that a graph's launch leaves allocated, which is tracked for leak reports. A capture
 * only reserves an address: each launch allocates, and frees.
 */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "report/stacks/unwind.h"

/* After the program's call at `site` has captured an allocation. */
WITHOUT_LOCK void graphs_note_capture(uint64_t address, const struct site *site);

/* Whether a free of `address` in that stream would only be captured, and leave the block live. */
WITHOUT_LOCK bool graphs_capture_free(uint64_t address, CUstream stream);

/* `result` is that of the program's call at `site`, and is returned. */
WITHOUT_LOCK CUresult graphs_note_instantiation(CUresult result, const CUgraphExec *executable,
                                                CUgraph graph, const struct site *site);
WITHOUT_LOCK CUresult graphs_note_update(CUresult result, CUgraphExec executable, CUgraph graph,
                                         const struct site *site);

WITHOUT_LOCK CUresult graphs_launch(__typeof__(cuGraphLaunch) *launch, CUgraphExec executable,
                                    CUstream stream);
WITHOUT_LOCK CUresult graphs_destroy(CUgraphExec executable);
