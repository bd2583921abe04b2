/* Walking the calling thread's stack, quickly enough to do it in every allocation and free. */
#pragma once

#include "report/module.h"

/* A function's registers, at a call that it has made. */
struct site {
    uintptr_t pc, sp, fp;
};

/* The site of the call to the function that this is written in. */
#define CALL_SITE                                                 \
    (&(const struct site){(uintptr_t)__builtin_return_address(0), \
                          (uintptr_t)__builtin_dwarf_cfa(),       \
                          *(const uintptr_t *)__builtin_frame_address(0)})

enum { UNWIND_DEPTH_MAX = 300 };

/* Stores up to `depth` frames, from `site` outwards, and returns how many. One thread at a time. */
size_t unwind(const struct site *site, struct frame *frames, size_t depth);

/* Stores what the nearest callers in the module of `site` keep in registers across their calls. */
size_t unwind_registers(const struct site *site, uintptr_t *values, size_t capacity);
