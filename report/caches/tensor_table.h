/*
 * The live tensors, by name. A framework evicts them from the CPU's caches between two calls, so
 * each is one cache line of an array. uthash would touch half a dozen lines for each call.
 */
#pragma once

#include "report/caches/ranges.h"
#include "report/record/samples.h"

struct live_tensor {
    _Alignas(64) uint64_t name; /* 0 for an empty place */
    uint64_t birth;
    struct range range;
    enum framework framework;
    struct cache_segment *segment; /* in which it starts; NULL if it is in no sample */
    const struct call_site *site;
    struct live_tensor *next; /* of its segment, while the table `is_chained` */
};

/* A zeroed table is empty. Adding or removing a tensor may move the others. */
struct tensor_table {
    struct live_tensor *places;
    size_t capacity, count;
    bool is_chained; /* the caller sets this, and any addition or removal clears it */
};

/* NULL if there is none. */
struct live_tensor *tensor_table_find(const struct tensor_table *table, uint64_t name);

/* For a name that is not 0, and not in the table. NULL without memory. */
struct live_tensor *tensor_table_add(struct tensor_table *table, const struct live_tensor *tensor);

void tensor_table_remove(struct tensor_table *table, struct live_tensor *tensor);

/* Visits the empty places too, which have no segment and no framework. */
#define FOR_EACH_PLACE(table, name)                     \
    for (struct live_tensor * (name) = (table)->places; \
         (name) && (name) < (table)->places + (table)->capacity; (name)++)
