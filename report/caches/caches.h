/*
 * The frameworks' caches, and the tensors in them. A driver's block becomes a segment of a cache
 * when the first tensor is put in it. Its bytes then move from its own sample to the cache's, and
 * from there to each tensor's and back, so that a space's total stays that of the driver's blocks.
 * One thread at a time.
 */
#pragma once

#include "report/caches/ranges.h"
#include "report/record/samples.h"

struct tensor {
    enum framework framework;
    uint64_t name; /* by which it will be freed */
    struct range range;
    struct stack *stack;
    struct stack *cache_stack; /* that stands for its framework's cache */
};

/* A live block, and the addresses at which it is. A handle of virtual memory has its mapping's. */
struct parent {
    struct block_info block;
    struct range range;
};

/* False if no block is at the address. */
typedef bool parent_finder(uint64_t address, struct parent *parent);

/* A tensor that lies in no block is only remembered. False if the host has no memory for that. */
bool caches_add_tensor(const struct tensor *tensor, parent_finder *find_parent);

/* Returns the tensor's size, or 0 if there is none of that name. */
size_t caches_remove_tensor(uint64_t name);

/* Reads an event. True if it ends a segment, and so is not for profile_note(). */
bool caches_note(const struct event *event);

/* Forgets a framework's tensors, and gives each of its segments back to the sample that made it. */
void caches_abandon(enum framework framework);

/* A segment or a tensor, for holes.h. */
struct extent {
    struct range range;
    bool is_mapping; /* which a tensor may run out of, into the next */
    entry_id sample;
};

struct extents {
    struct extent *items; /* for the caller to free */
    size_t count;
};

/* Lists what is in one space, in no order. Without memory a list is empty. */
void caches_list(size_t space, struct extents *segments, struct extents *tensors);
