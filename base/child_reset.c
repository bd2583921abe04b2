#include "base/child_reset.h"

#include <string.h>

/* The linker defines these two symbols. They are weak for a program that has no entry. */
__attribute__((weak, visibility("hidden"))) extern const struct child_reset __start_child_resets[],
    __stop_child_resets[];

void child_reset_all(bool parent_has_records)
{
    for (const struct child_reset *at = __start_child_resets; at < __stop_child_resets; at++) {
        if (parent_has_records)
            memcpy(at->copy, at->variable, at->size);
        memset(at->variable, 0, at->size);
    }
}
