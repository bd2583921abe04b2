/*
 * This process's record. Its entries never move, so figures are kept right in them. It is a shared
 * record where the system allows that, and otherwise private memory. One thread at a time.
 */
#pragma once

#include "report/record/format.h"

/* Call once. False if the host has no memory for the record. */
bool own_record_open(void);

/* NULL until the record is open, and in a child. */
struct record *own_record(void);

/* A zeroed entry with its type and size, which is not yet part of the record; or NULL. */
void *own_record_draft(enum entry_type type, size_t size);

/* Makes the latest draft part of the record. */
entry_id own_record_commit(void);

/*
 * Takes over a block of whole entries, which stay at the end of the record until they are replaced.
 * They get no IDs. NULL removes them.
 */
void own_record_set_trailer(void *entries, size_t size);

/* Takes the record out of other processes' sight. It stays usable. */
void own_record_unshare(void);
