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
    struct pages *pages =
        size_is_small(segment->size) ? page_in_use(index, budget, segment->first.address) : NULL;
    if (!pages) {
        pages = malloc(sizeof *pages);
        if (!pages)
            return false;
        *pages = (struct pages){budget, .size = roundup(segment->size, SIZE_PAGE)};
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
