#include "interpose/copies/bounds.h"

#include "interpose/allocator/view.h"
#include "report/copy_stats.h"

WITHOUT_LOCK static bool leaves_its_block(struct range range)
{
    if (range.size == 0)
        return false;
    struct view view = view_of(range.start, LOOK);
    return view.live ? range.start + range.size > view.base + view.size
                     : view.target != range.start;
}

/* The checking options are to find such a copy and report it, and a context's error comes first. */
bool bounds_are_exceeded(const struct copy *copy)
{
    return copy_size(copy) >= LARGE_COPY_SIZE && !settings.guard &&
           !amount_is_set(settings.quarantine) &&
           (leaves_its_block(copy_range(copy, &copy->to)) ||
            leaves_its_block(copy_range(copy, &copy->from))) &&
           current_id() != NO_CONTEXT;
}
