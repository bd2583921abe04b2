/* What a module's symbols and debug information say about a native frame. */
#pragma once

#include "report/stacks/module.h"

/* A frame has one location, and one more for each function inlined there. */
struct source_location {
    const struct frame *frame;
    const char *function, *file; /* NULL if not known; good only during the visit */
    int line;
};

typedef void location_visitor(const struct source_location *location, void *data);

/*
 * Visits the frame's locations, innermost first; false if none is known. They come from the
 * module's file, so its code need not be loaded. Call it on the symbolizer's stack.
 */
bool source_locations_visit(const struct frame *frame, location_visitor *visit, void *data);

/* Keeps the module's file open, so that it can be read even if it is removed. For the command. */
void source_locations_hold(const struct module *module);
