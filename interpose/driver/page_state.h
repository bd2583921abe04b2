/*
 * What a program can set on the pages of a pinned block: a protection, and the advice that keeps
 * them from a forked child, as libibverbs gives it. The driver's free would unmap the pages with
 * it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False for a block that has no page to itself. */
bool page_state_could_be_set(uint64_t address, size_t size);

void page_state_reset(uint64_t address, size_t size);
