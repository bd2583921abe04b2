/* The samples and spaces of this process's open record. One thread at a time. */
#pragma once

#include "report/record/event.h"
#include "report/record/format.h"

/*
 * Beyond so many pairs of a stack and a memory, new ones share a sample that has no stack. Copies
 * may have as many again.
 */
enum { SAMPLE_LIMIT = 20000 };

/* The key has no padding, as it is hashed. */
struct sample_key {
    struct stack *stack;
    struct memory memory;
    enum copy_direction direction;
    enum sample_type type;
};

struct call_site {
    struct sample_key key;
    struct sample_record *sample;
    entry_id id;
};

/* Adds the call site if it is new. It lasts as long as the record. NULL without memory. */
const struct call_site *samples_find(struct sample_key key);

/* The first call site after NULL, and NULL after the last. */
const struct call_site *samples_after(const struct call_site *site);

/* Changes the live bytes of a call site and of its space. `sign` is 1 or -1. */
void samples_change(const struct call_site *site, size_t size, ptrdiff_t sign);

/* Moves live bytes between two call sites of one memory. */
void samples_move(const struct call_site *from, const struct call_site *to, size_t size);

/* Counts how a block or a tensor has ended: as short-lived, or as lost with its context. */
void samples_count_end(const struct call_site *site, enum event_type type, size_t size,
                       uint64_t lifetime);

/* NULL if nothing has been allocated in the space. */
struct space_record *samples_space(size_t number);

/* The bytes of a space that are in frameworks' caches. */
size_t samples_cached_in(size_t number);
