/* Writing patterns into blocks, and seeing whether they are still there. */
#pragma once

#include "interpose/state/context.h"
#include "report/incident.h"

/* NaN as a floating-point number of any width, and -1 as an integer. */
enum { POISON = 0xff };

struct pattern {
    const struct kind *kind;
    uint64_t address;
    size_t size;
    unsigned char byte;
};

/* Writes in the current context, and returns when the pattern is there for every stream. */
WITHOUT_LOCK CUresult contents_write_new(struct pattern pattern);

/* The caller must have the block to itself. */
MAY_DROP_LOCK bool contents_write(struct context *owner, struct pattern pattern);

/* The address of the first byte that differs; 0 if there is none, or the memory cannot be read. */
MAY_DROP_LOCK uint64_t contents_find_damage(struct context *owner, struct pattern pattern);

/* The caller keeps the stacks in `block` alive. */
MAY_DROP_LOCK void contents_report_damage(enum incident_kind kind, uint64_t address,
                                          const struct block_info *block);

/* Counts up during a search for damage, so that another thread can tell whether it is stuck. */
extern _Atomic uint64_t contents_comparisons;
