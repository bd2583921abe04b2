/* Blocks that were not freed, added up by where they came from. A zeroed list is empty. */
#pragma once

#include "report/record/block_info.h"

enum fate {
    FATE_LEAKED,
    FATE_SWEPT,          /* went with a context that the program reset or destroyed */
    FATE_LIVE,           /* in a process that is still running */
    FATE_POSSIBLY_FREED, /* by a call of unknown name, after CUDA had shut down */
    FATE_CACHED,         /* by a framework, for as long as the process lasts */
};

struct group {
    enum fate fate;
    struct memory memory;
    size_t block_size;    /* what tells groups apart when stacks are off; else 0 */
    struct stack *stack;  /* the list holds a reference */
    struct frames frames; /* the part of the stack that tells groups apart */
    size_t blocks, bytes;
    const char *framework; /* that has cached them, or NULL */
};

struct groups {
    struct group *items;
    size_t count, capacity;
    bool incomplete; /* the host ran out of memory */
};

struct total {
    size_t blocks, bytes;
};

struct group group_of_block(enum fate fate, const struct block_info *block);

/* The list grows with the number of different groups, not of calls. */
void groups_add(struct groups *groups, struct group group);

/* Joins the groups that would look the same, and puts the largest first. Drops the empty ones. */
void groups_prepare(struct groups *groups);

struct total groups_total(const struct groups *groups, enum fate fate);

/* Prints the first `most` of one fate, each after `label`, and what is left over. */
void groups_print(const struct groups *groups, enum fate fate, const char *label, size_t most);

void groups_clear(struct groups *groups);
