/* Graphs. A node is a job. A graph's allocation has an address and a lifetime, but no memory. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <utlist.h>

struct CUgraph_st {
    struct job *jobs;
};

struct CUgraphExec_st {
    struct CUgraph_st graph; /* a copy, with the nodes of child graphs in their place */
    bool frees_on_launch;
};

static struct reservation {
    CUdeviceptr address;
    size_t size;
    int device;
    bool is_live;
    struct reservation *next;
} * reservations;

/* A node made here has no function to run. Its arguments are a type, an address or a graph, and a
 * size. */
static struct job node_of(CUgraphNodeType type, uint64_t subject, size_t size)
{
    return (struct job){.arguments = {type, subject, size}};
}

static CUgraphNodeType type_of(const struct job *node)
{
    if (sim_is_copy(node))
        return CU_GRAPH_NODE_TYPE_MEMCPY;
    return node->run ? CU_GRAPH_NODE_TYPE_KERNEL : (CUgraphNodeType)node->arguments[0];
}

static struct reservation *reservation_at(CUdeviceptr address)
{
    struct reservation *reservation = NULL;
    LL_SEARCH_SCALAR(reservations, reservation, address, address);
    return reservation;
}

static CUdeviceptr reserve(size_t size, int device)
{
    struct reservation *reservation = malloc(sizeof *reservation);
    void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *reservation =
        (struct reservation){.address = (uintptr_t)start, .size = size, .device = device};
    LL_PREPEND(reservations, reservation);
    return reservation->address;
}

/* An address that the capture has just freed is used again, if it is large enough. */
static CUdeviceptr reserve_in_capture(CUstream stream, size_t size)
{
    const struct job *last = stream->captured;
    while (last && last->next)
        last = last->next;
    const struct reservation *freed = last && type_of(last) == CU_GRAPH_NODE_TYPE_MEM_FREE
                                          ? reservation_at(last->arguments[1])
                                          : NULL;
    return freed && !freed->is_live && freed->size >= size ? freed->address
                                                           : reserve(size, sim_current()->device);
}

CUresult sim_capture_allocation(CUstream stream, size_t size, CUdeviceptr *address)
{
    if (!address || size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    *address = reserve_in_capture(sim_stream(stream), size);
    return sim_submit(stream, node_of(CU_GRAPH_NODE_TYPE_MEM_ALLOC, *address, size));
}

CUresult sim_capture_free(CUstream stream, CUdeviceptr address)
{
    return reservation_at(address)
               ? sim_submit(stream, node_of(CU_GRAPH_NODE_TYPE_MEM_FREE, address, 0))
               : CUDA_ERROR_INVALID_VALUE;
}

bool sim_free_graph_memory(CUdeviceptr address)
{
    struct reservation *reservation = reservation_at(address);
    if (!reservation || !reservation->is_live)
        return false;
    reservation->is_live = false;
    return true;
}

CUgraph sim_graph_of(struct job *jobs)
{
    CUgraph graph = malloc(sizeof *graph);
    graph->jobs = jobs;
    return graph;
}

static CUgraphNode append(CUgraph graph, struct job job)
{
    struct job *node = malloc(sizeof *node);
    *node = job;
    LL_APPEND(graph->jobs, node);
    return (CUgraphNode)node;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void copy_nodes(CUgraph to, CUgraph from)
{
    for (const struct job *node = from->jobs; node; node = node->next)
        if (type_of(node) == CU_GRAPH_NODE_TYPE_GRAPH)
            copy_nodes(to, host_pointer(node->arguments[1]));
        else
            append(to, *node);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void clear(CUgraph graph)
{
    while (graph->jobs) {
        struct job *node = graph->jobs;
        graph->jobs = node->next;
        if (type_of(node) == CU_GRAPH_NODE_TYPE_GRAPH) {
            clear(host_pointer(node->arguments[1]));
            free(host_pointer(node->arguments[1]));
        }
        free(node);
    }
}

EXPORT CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER(NEEDS_INIT);
    *graph = flags ? NULL : sim_graph_of(NULL);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

/* Nodes run in the order in which they were added. A child graph is always moved. */
EXPORT CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                                  const CUgraphEdgeData *edges, size_t count,
                                  CUgraphNodeParams *wanted)
{
    ENTER(NEEDS_INIT);
    if (edges || (count && !after))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t subject = 0;
    if (wanted->type == CU_GRAPH_NODE_TYPE_GRAPH)
        subject = (uintptr_t)wanted->graph.graph;
    else if (wanted->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        subject = wanted->alloc.dptr =
            reserve(wanted->alloc.bytesize, wanted->alloc.poolProps.location.id);
    else
        return CUDA_ERROR_NOT_SUPPORTED;
    *node = append(graph, node_of(wanted->type, subject, wanted->alloc.bytesize));
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER(NEEDS_INIT);
    size_t found = 0;
    for (struct job *node = graph->jobs; node && (!nodes || found < *count); node = node->next) {
        if (nodes)
            nodes[found] = (CUgraphNode)node;
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = type_of((struct job *)node);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child)
{
    *child = host_pointer(((struct job *)node)->arguments[1]);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr *address)
{
    *address = ((struct job *)node)->arguments[1];
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *out)
{
    ENTER(NEEDS_INIT);
    const struct reservation *reservation = reservation_at(((struct job *)node)->arguments[1]);
    *out = (CUDA_MEM_ALLOC_NODE_PARAMS){
        .poolProps.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = reservation->device},
        .bytesize = ((struct job *)node)->arguments[2],
        .dptr = reservation->address};
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                            unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    if (flags & ~(unsigned long long)CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)
        return CUDA_ERROR_INVALID_VALUE;
    *executable = calloc(1, sizeof **executable);
    (*executable)->frees_on_launch = flags != 0;
    copy_nodes(&(*executable)->graph, graph);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphInstantiateWithParams(CUgraphExec *executable, CUgraph graph,
                                             CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    return cuGraphInstantiateWithFlags(executable, graph, parameters->flags);
}

EXPORT CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph,
                                     CUgraphExecUpdateResultInfo *verdict)
{
    ENTER(NEEDS_CONTEXT);
    clear(&executable->graph);
    copy_nodes(&executable->graph, graph);
    *verdict = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
    return CUDA_SUCCESS;
}

static bool launch_node(const struct job *node, bool frees_on_launch, CUstream stream)
{
    if (node->run)
        return sim_submit(stream, *node) == CUDA_SUCCESS;
    if (type_of(node) == CU_GRAPH_NODE_TYPE_MEM_FREE)
        return sim_free_graph_memory(node->arguments[1]);
    struct reservation *reservation = reservation_at(node->arguments[1]);
    bool was_live = reservation->is_live;
    reservation->is_live = true;
    return !was_live || frees_on_launch;
}

EXPORT CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    for (const struct job *node = executable->graph.jobs; node; node = node->next)
        if (!launch_node(node, executable->frees_on_launch, stream))
            return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER(NEEDS_INIT);
    if (!executable)
        return CUDA_ERROR_INVALID_VALUE;
    clear(&executable->graph);
    free(executable);
    return CUDA_SUCCESS;
}

EXPORT CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER(NEEDS_INIT);
    clear(graph);
    free(graph);
    return CUDA_SUCCESS;
}
