/* From frames to functions, files and lines. Slow: only for what is about to be printed. */
#pragma once

#include "report/stack.h"

/* A frame has one place, and one more for each function inlined there. */
struct place {
    const struct frame *frame;
    const char *function, *file; /* NULL if not known; good only during the visit */
    int line;
};

typedef void place_visitor(const struct place *place, void *data);

void symbols_visit(struct frames frames, place_visitor *visit, void *data);

/* The frames to show: from the runtime's caller, and no more than the settings ask for. */
struct frames symbols_trim(const struct stack *stack);

/* Visits trimmed frames, leaving out what the runtime's header inlined at its start. */
void symbols_visit_shown(struct frames frames, place_visitor *visit, void *data);

/* Prints trimmed frames, under a title unless that is NULL. Nothing if there are none. */
void symbols_print(const char *title, struct frames frames);

/* The report at exit may read the symbols afresh, however often others have. */
void symbols_allow_one_more_reading(void);
