/* The hooks that make, change, launch and destroy executable graphs. */
#include "interpose/allocator/graphs.h"
#include "interpose/copies/stream_lock.h"
#include "interpose/hooks/bind.h"
#include "interpose/reclaim/oom.h"

#define INSTANTIATING(call) graphs_note_instantiation(RETRY_ON_OOM(call), out, graph, CALL_SITE)
#define UPDATING(call) graphs_note_update(RETRY_ON_OOM(call), executable, graph, CALL_SITE)

/* The formatter would take a pointer parameter for a product. */
/* clang-format off */
HOOK(cuGraphInstantiate,
     (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_size),
     INSTANTIATING(driver.cuGraphInstantiate(out, graph, culprit, log, log_size)))
HOOK(cuGraphInstantiate_v2,
     (CUgraphExec *out, CUgraph graph, CUgraphNode *culprit, char *log, size_t log_size),
     INSTANTIATING(driver.cuGraphInstantiate_v2(out, graph, culprit, log, log_size)))
HOOK(cuGraphInstantiateWithFlags, (CUgraphExec *out, CUgraph graph, unsigned long long flags),
     INSTANTIATING(driver.cuGraphInstantiateWithFlags(out, graph, flags)))
HOOK(cuGraphInstantiateWithParams,
     (CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
     INSTANTIATING(driver.cuGraphInstantiateWithParams(out, graph, parameters)))
HOOK(cuGraphInstantiateWithParams_ptsz,
     (CUgraphExec *out, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters),
     INSTANTIATING(driver.cuGraphInstantiateWithParams_ptsz(out, graph, parameters)))

HOOK(cuGraphExecUpdate,
     (CUgraphExec executable, CUgraph graph, CUgraphNode *culprit, CUgraphExecUpdateResult *verdict),
     UPDATING(driver.cuGraphExecUpdate(executable, graph, culprit, verdict)))
HOOK(cuGraphExecUpdate_v2,
     (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *verdict),
     UPDATING(driver.cuGraphExecUpdate_v2(executable, graph, verdict)))

HOOK(cuGraphLaunch, (CUgraphExec executable, CUstream stream),
     IN_TURN(stream ?: CU_STREAM_LEGACY, graphs_launch(driver.cuGraphLaunch, executable, stream)))
HOOK(cuGraphLaunch_ptsz, (CUgraphExec executable, CUstream stream),
     IN_TURN(stream ?: CU_STREAM_PER_THREAD,
             graphs_launch(driver.cuGraphLaunch_ptsz, executable, stream)))
HOOK(cuGraphExecDestroy, (CUgraphExec executable), graphs_destroy(executable))
