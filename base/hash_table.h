/* What uthash leaves to its user. Include uthash.h as well, after choosing how it fails. */
#pragma once

#include <stdlib.h>

/* Empties a table whose handle is `hh`, and frees each entry. */
#define HASH_FREE_ALL(table)                                           \
    do {                                                               \
        __typeof__(table) entry_ = (table);                            \
        HASH_CLEAR(hh, table);                                         \
        for (__typeof__(table) next_ = NULL; entry_; entry_ = next_) { \
            next_ = entry_->hh.next;                                   \
            free(entry_);                                              \
        }                                                              \
    } while (0)
