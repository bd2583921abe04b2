#include "interpose/driver/graph_memory.h"

#include <stdlib.h>

static bool append(struct graph_effects *effects, struct graph_effect effect)
{
    bool is_full = (effects->count & (effects->count - 1)) == 0; /* at each power of two */
    struct graph_effect *items =
        is_full ? reallocarray(effects->items, 2 * effects->count + 1, sizeof *items)
                : effects->items;
    if (!items)
        return false;
    effect.order = effects->count;
    effects->items = items;
    items[effects->count++] = effect;
    return true;
}

static bool read_allocation(CUgraphNode node, struct graph_effects *effects)
{
    CUDA_MEM_ALLOC_NODE_PARAMS block;
    if (driver.cuGraphMemAllocNodeGetParams(node, &block) != CUDA_SUCCESS)
        return false;
    CUmemLocation place = block.poolProps.location;
    struct memory memory = {.kind = MEMORY_GRAPH,
                            .device = place.type == CU_MEM_LOCATION_TYPE_DEVICE ? place.id : 0};
    return append(effects, (struct graph_effect){.address = block.dptr,
                                                 .balance = 1,
                                                 .size = block.bytesize,
                                                 .memory = memory});
}

static bool read_graph(CUgraph graph, struct graph_effects *effects);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its graphs
static bool read_node(CUgraphNode node, struct graph_effects *effects)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUdeviceptr address = 0;
    CUgraph child = NULL;
    if (driver.cuGraphNodeGetType(node, &type) != CUDA_SUCCESS)
        return false;
    if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        return read_allocation(node, effects);
    if (type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        return driver.cuGraphMemFreeNodeGetParams(node, &address) == CUDA_SUCCESS &&
               append(effects, (struct graph_effect){.address = address, .balance = -1});
    if (type == CU_GRAPH_NODE_TYPE_GRAPH)
        return driver.cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS &&
               read_graph(child, effects);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool read_graph(CUgraph graph, struct graph_effects *effects)
{
    size_t count = 0;
    if (driver.cuGraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS)
        return false;
    if (count == 0)
        return true;
    CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    bool is_read = nodes && driver.cuGraphGetNodes(graph, nodes, &count) == CUDA_SUCCESS;
    for (size_t i = 0; is_read && i < count; i++)
        is_read = read_node(nodes[i], effects);
    free(nodes);
    return is_read;
}

static int by_address_then_order(const void *first, const void *second)
{
    const struct graph_effect *a = first;
    const struct graph_effect *b = second;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* A graph can free an address and allocate it again. The last allocation is the one that stays. */
static void join_by_address(struct graph_effects *effects)
{
    struct graph_effect *items = effects->items;
    qsort(items, effects->count, sizeof *items, by_address_then_order);
    struct graph_effect *last = items;
    for (const struct graph_effect *next = items + 1; next < items + effects->count; next++) {
        if (next->address != last->address) {
            *++last = *next;
            continue;
        }
        int balance = last->balance + next->balance;
        if (next->balance > 0)
            *last = *next;
        last->balance = balance;
    }
    effects->count = (size_t)(last - items) + 1;
}

bool graph_memory_read(CUgraph graph, struct graph_effects *effects)
{
    *effects = (struct graph_effects){0};
    if (!read_graph(graph, effects)) {
        free(effects->items);
        *effects = (struct graph_effects){0};
        return false;
    }
    if (effects->count > 0)
        join_by_address(effects);
    return true;
}
