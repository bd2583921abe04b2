/*
 * The child of a fork cannot use its parent's GPU memory, and has none of its other threads. So the
 * state that describes those starts again from zero, in whichever module it lives.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct child_reset {
    void *variable, *copy;
    size_t size;
};

/* Follows the definition of a static variable. The linker gathers these entries into one array. */
#define RESET_IN_CHILD(name)                                                                     \
    static __typeof__(name) name##_of_parent;                                                    \
    __attribute__((used, section("child_resets"),                                                \
                   aligned(sizeof(void *)))) static const struct child_reset name##_in_child = { \
        .variable = &(name), .copy = &name##_of_parent, .size = sizeof(__typeof__(name))}

/*
 * Zeroes every such variable. The parent's records may be half changed, and so cannot be freed. If
 * it had any, a copy of each variable keeps them in sight of a leak checker.
 */
void child_reset_all(bool parent_has_records);
