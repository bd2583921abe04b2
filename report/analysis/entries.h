/* The entries of a record, each checked against the format and against the others. */
#pragma once

#include "report/caches/failures.h"

struct entries {
    size_t end; /* of the last one that was sound */
    size_t counts[ENTRY_TYPE_COUNT];
    struct entry **lists[ENTRY_TYPE_COUNT];
    struct space_record *spaces[SPACE_COUNT];
    struct post_mortem_record *post_mortems[FAILURE_LIMIT]; /* of each failure; or NULL */
    unsigned states[FRAMEWORK_COUNT];
};

static inline void *entries_at(const struct entries *entries, enum entry_type type, size_t id)
{
    return entries->lists[type][id - 1];
}

/* Returns NULL, or what is wrong as a clause. Either way the entries must be cleared. */
const char *entries_list(struct record *record, struct entries *entries);
void entries_clear(struct entries *entries);
