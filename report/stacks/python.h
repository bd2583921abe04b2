/*
 * The Python frames that the calling thread runs. They cannot change while the thread is inside a
 * CUDA call, so they are read without the GIL, and without any function that needs it.
 */
#pragma once

#include "report/stacks/unwind.h"

struct interpreter {
    const char *version;                /* NULL if the process has no Python */
    const struct python_layout *layout; /* NULL if its frames cannot be read */
    const void *code_type;
    const void *(*this_thread)(void);
    int (*is_finalizing)(void);
};

/* Takes the loader's lock. `look_up` is a dlsym(). */
struct interpreter python_find(void *(*look_up)(void *, const char *));

/* Call once, if stacks are to have Python frames. Warns if they cannot, and would be shown. */
void python_adopt(const struct interpreter *found);

/*
 * Stores up to `depth` frames, innermost first, and returns how many. Each has a position inside
 * the native frame that runs it. One thread at a time.
 */
size_t python_unwind(struct found_frame *frames, size_t depth);

/*
 * A digest of the frames that python_unwind() would find, for a thread that a framework has called
 * back. That framework relies on the thread's state, so the kernel is asked about it only once.
 */
uint64_t python_digest(void);
