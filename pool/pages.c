#include "pool/pages.h"

#include <stdlib.h>

static struct pages *page_in_use(const struct index *index, const struct budget *budget,
                                 uint64_t address)
{
    const struct segment *other =
        index_segment_overlapping(index, address - address % SIZE_PAGE, SIZE_PAGE);
    return other && size_is_small(other->size) && other->pages->budget == budget ? other->pages
                                                                                 : NULL;
}

bool pages_join(struct segment *segment, const struct index *index, struct budget *budget)
{
    /* A handle does not tell which page it is on, so a small one counts as just its own bytes. */
    bool is_packed = budget->shares_pages && size_is_small(segment->size) && !segment->has_shape;
    struct pages *pages = is_packed ? page_in_use(index, budget, segment->first.address) : NULL;
    if (!pages) {
        pages = malloc(sizeof *pages);
        if (!pages)
            return false;
        *pages = (struct pages){.budget = budget,
                                .size = is_packed ? SIZE_PAGE : size_round(segment->size)};
        budget->page_bytes += pages->size;
    }
    pages->segments++;
    segment->pages = pages;
    return true;
}

void pages_leave(struct segment *segment, struct budget *budget)
{
    if (--segment->pages->segments > 0)
        return;
    budget->page_bytes -= segment->pages->size;
    free(segment->pages);
}
