#include "command/top/view.h"

#include <string.h>

static size_t position_of(const struct view *view, uint64_t key)
{
    size_t at = 0;
    while (at < view->expanded_count && view->expanded[at] != key)
        at++;
    return at;
}

bool view_is_expanded(const struct view *view, uint64_t key)
{
    return position_of(view, key) < view->expanded_count;
}

static void collapse_at(struct view *view, size_t at)
{
    view->expanded_count--;
    memmove(view->expanded + at, view->expanded + at + 1,
            (view->expanded_count - at) * sizeof *view->expanded);
}

void view_set_expanded(struct view *view, uint64_t key, bool is_expanded)
{
    if (view_is_expanded(view, key))
        collapse_at(view, position_of(view, key));
    if (!is_expanded)
        return;
    if (view->expanded_count == EXPANDED_LIMIT)
        collapse_at(view, 0);
    view->expanded[view->expanded_count++] = key;
}
