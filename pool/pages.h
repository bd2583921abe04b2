/*
 * What segments cost the driver. It packs small ones into pages, and a page is free only once all
 * of them are. A large segment has its pages to itself.
 */
#pragma once

#include "pool/budget.h"
#include "pool/index.h"

struct pages {
    const struct budget *budget;
    size_t size;
    unsigned segments, live_blocks;
};

/* For a segment that is not in the index. Joining fails when the host has no memory. */
bool pages_join(struct segment *segment, const struct index *index, struct budget *budget);
void pages_leave(struct segment *segment, struct budget *budget);

static inline void pages_add_live_block(struct pages *pages, struct budget *budget)
{
    if (pages->live_blocks++ == 0)
        budget->live_page_bytes += pages->size;
}

static inline void pages_remove_live_block(struct pages *pages, struct budget *budget)
{
    if (--pages->live_blocks == 0)
        budget->live_page_bytes -= pages->size;
}
