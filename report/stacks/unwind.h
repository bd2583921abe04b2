/*
 * Walking the calling thread's stack, quickly enough to do it in every allocation and free. A walk
 * ends at code that has no unwind tables, and where the tables lead to memory that cannot be read.
 */
#pragma once

#include "report/stacks/module.h"
#include "report/stacks/unwind_registers.h"

/* A function's registers, at a call that it has made. */
struct site {
    uintptr_t pc, sp, fp;
};

/* The site of the call to the function that this is written in. */
#define CALL_SITE                                                       \
    (&(const struct site){.pc = (uintptr_t)__builtin_return_address(0), \
                          .sp = (uintptr_t)__builtin_dwarf_cfa(),       \
                          .fp = *(const uintptr_t *)__builtin_frame_address(0)})

enum { UNWIND_DEPTH_MAX = 300 };

/* A frame, and where on the thread's stack it lies. */
struct found_frame {
    struct frame frame;
    uintptr_t position;
};

/* Stores up to `depth` frames, from `site` outwards, and returns how many. One thread at a time. */
size_t unwind(const struct site *site, struct found_frame *frames, size_t depth);

/* What a function keeps in registers across a call. */
struct registers {
    uintptr_t preserved[PRESERVED_COUNT];
};

/* Stores the registers of up to `depth` frames, from `site` outwards, and returns how many. */
size_t unwind_registers(const struct site *site, struct registers *frames, size_t depth);

/* Whether a signal handler has led to this call. */
bool unwind_finds_signal(void);

/* Whether the address is on the thread's own stack, or in a frame of the coroutine that it runs. */
bool unwind_finds_variable(uintptr_t address);
