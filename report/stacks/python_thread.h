/*
 * Finds the innermost frame of a Python thread state, if the calling thread is the one that runs
 * it. A thread that has released the GIL may have handed its state to another.
 */
#pragma once

#include "report/stacks/python_layout.h"

#include <stdbool.h>

struct python_top {
    const void *frame;  /* NULL if there is none, or if it is another thread's */
    const void *cframe; /* up to 3.12 */
};

/* The other thread may even have deleted the state. This asks the kernel. */
bool python_thread_is_readable(const struct python_layout *layout, const void *thread);

/* For a state that can be read. One thread at a time. */
struct python_top python_thread_top(const struct python_layout *layout, const void *thread);
