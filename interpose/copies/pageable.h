/* What threads do with the program's memory, for a plan's offsets from `offset` up to `end`. */
#pragma once

#include "interpose/copies/plan.h"

/* Whether the kernel can populate pages, which takes Linux 5.14. */
bool pageable_can_populate(void);

/* Faults the pages in. Where touching one would raise a signal, it returns false instead. */
bool pageable_populate(const struct plan *plan, size_t offset, size_t end);

/* Copies populated memory into a slot or out of it, as the plan's direction says. */
void pageable_copy(const struct plan *plan, size_t offset, size_t end, char *slot);
