/* The executable and the shared libraries that code addresses belong to. */
#pragma once

#include "report/stacks/module_build.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Never freed or changed, so it can name code that has been unloaded. */
struct module {
    const char *path; /* as the loader was given it */
    bool is_program;
    const char *python_function; /* if set, the path is a source file's, and an offset is a line */
    const char *file;            /* the path, from no particular directory */
    struct build build;
};

struct frame {
    const struct module *module; /* NULL for code that is in no file */
    uintptr_t offset;            /* of the call, as addr2line wants it */
};

static inline bool frame_is_python(const struct frame *frame)
{
    return frame->module && frame->module->python_function;
}

/* Some of a stack's frames, innermost first. */
struct frames {
    const struct frame *items;
    size_t count;
};

/* Where a module is loaded just now. */
struct mapping {
    uintptr_t base;
    const char *name;      /* the loader's: empty for the program, NULL for no module */
    uintptr_t start;       /* of a library's file in memory */
    uintptr_t frame_index; /* for the unwinder; 0 if there is none */
};

struct mapping mapping_at(uintptr_t address);

/* Whether `address` still belongs to that module, loaded at that base. */
bool module_is_loaded_at(const struct module *module, uintptr_t base, uintptr_t address);

/* One thread at a time may call frame_returning_to() or module_like(). */
struct frame frame_returning_to(uintptr_t address);

/* The lasting module of native code that has these paths and this build; or NULL. */
const struct module *module_like(const struct module *description);
