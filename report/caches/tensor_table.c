#include "report/caches/tensor_table.h"

#include "base/hash.h"
#include "base/hints.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

static size_t wrap(const struct tensor_table *table, uint64_t number)
{
    return number & (table->capacity - 1);
}

static size_t home_of(const struct tensor_table *table, uint64_t name)
{
    return wrap(table, hash_append(0, name));
}

/* The place that has the name, or else the empty one that would get it. */
static struct live_tensor *place_for(const struct tensor_table *table, uint64_t name)
{
    size_t at = home_of(table, name);
    while (table->places[at].name && table->places[at].name != name)
        at = wrap(table, at + 1);
    return &table->places[at];
}

struct live_tensor *tensor_table_find(const struct tensor_table *table, uint64_t name)
{
    struct live_tensor *place = table->places ? place_for(table, name) : NULL;
    return place && place->name ? place : NULL;
}

RARE static bool grow(struct tensor_table *table)
{
    struct tensor_table larger = {
        .capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY, .count = table->count};
    size_t size = larger.capacity * sizeof *larger.places;
    larger.places = aligned_alloc(_Alignof(struct live_tensor), size);
    if (!larger.places)
        return false;
    memset(larger.places, 0, size);
    FOR_EACH_PLACE (table, old)
        if (old->name)
            *place_for(&larger, old->name) = *old;
    free(table->places);
    *table = larger;
    return true;
}

struct live_tensor *tensor_table_add(struct tensor_table *table, const struct live_tensor *tensor)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return NULL;
    struct live_tensor *place = place_for(table, tensor->name);
    *place = *tensor;
    table->count++;
    table->is_chained = false;
    return place;
}

/* Each later tensor of the run moves into the gap, unless that is before its home. */
void tensor_table_remove(struct tensor_table *table, struct live_tensor *tensor)
{
    size_t gap = (size_t)(tensor - table->places);
    for (size_t at = wrap(table, gap + 1); table->places[at].name; at = wrap(table, at + 1)) {
        if (wrap(table, at - home_of(table, table->places[at].name)) >= wrap(table, at - gap)) {
            table->places[gap] = table->places[at];
            gap = at;
        }
    }
    table->places[gap] = (struct live_tensor){0};
    table->count--;
    table->is_chained = false;
}
