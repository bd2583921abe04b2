/* Reading from a graph's nodes what a launch does to memory. */
#pragma once

#include "interpose/driver/driver.h"
#include "pool/kind.h"

/* The net effect of all the nodes that allocate or free one address. */
struct graph_effect {
    uint64_t address;
    int balance; /* above 0 if a launch leaves it allocated, below 0 if it frees another graph's */
    size_t size;
    struct memory memory;
    size_t order; /* of the node */
};

struct graph_effects {
    struct graph_effect *items; /* the caller frees them */
    size_t count;
};

/* Includes child graphs. False, with no items, if the driver or the host's memory fails. */
bool graph_memory_read(CUgraph graph, struct graph_effects *effects);
