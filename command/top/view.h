/* What the user has chosen to see. Rows are known by their keys, which outlast a refresh. */
#pragma once

#include "command/top/node.h"

#include <stddef.h>

enum { EXPANDED_LIMIT = 256 };

struct view {
    enum order order;
    uint64_t selected;
    size_t expanded_count;
    uint64_t expanded[EXPANDED_LIMIT]; /* oldest first */
};

bool view_is_expanded(const struct view *view, uint64_t key);

/* At the limit, the row that was expanded first collapses. */
void view_set_expanded(struct view *view, uint64_t key, bool is_expanded);
