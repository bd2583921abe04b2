/*
 * Managed memory that does not fit on the card is paged rather than refused, so no error tells the
 * cache to make room. The pool keeps count of it instead.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Without the lock. The size of the managed allocation at `address`, or 0. */
size_t managed_size_at(uint64_t address);
void managed_count_free(size_t size);
