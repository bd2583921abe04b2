/* From frames to functions, files and lines. Slow: only for what is about to be printed. */
#pragma once

#include "report/stacks/stack.h"
#include "report/symbols/runtime.h"
#include "report/symbols/source_location.h"

void symbols_visit(struct frames frames, location_visitor *visit, void *data);

bool symbols_is_runtime(const struct source_location *location);

/* The frames from the runtime's caller on. */
struct frames symbols_from_caller(const struct stack *stack);

/* symbols_from_caller(), for a caller that has a faster way to tell the runtime's frames. */
typedef bool frame_test(const struct frame *frame, void *data);
struct frames symbols_skip_runtime(const struct stack *stack, frame_test *is_runtime, void *data);

/* The frames to show: from the runtime's caller on, but no more than the settings ask for. */
struct frames symbols_trim(const struct stack *stack);

/* Visits trimmed frames, leaving out what the runtime's header inlined at its start. */
void symbols_visit_shown(struct frames frames, location_visitor *visit, void *data);

/* Which of the runtime's functions a stack's first frames are a call of. */
struct runtime_call {
    enum purpose purpose;
    size_t frames;
};
struct runtime_call symbols_runtime_call(const struct stack *stack);
