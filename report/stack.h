/* Call stacks. Equal ones are one object, which lasts while anything refers to it. */
#pragma once

#include "report/unwind.h"

/* The most frames that the CUDA runtime puts between its caller and the driver. */
enum { RUNTIME_FRAMES = 10 };

/* NULL stands for no stack, and every function here accepts it. */
struct stack;

/* A new reference to a stack with room for `depth` frames beyond the runtime's, and as many of
 * Python's; NULL for 0. */
struct stack *stack_capture(const struct site *site, unsigned depth);

/* The same, as deep as the settings need, and as it takes to know a framework's cache. */
struct stack *stack_of_allocation(const struct site *site);

/* Before any capture. A framework calls through the runtime, so any allocation may be its own. */
void stack_expect_framework(void);

/* The same, even with stacks off: a repeat is known by its stack. */
struct stack *stack_of_incident(const struct site *site);

struct stack *stack_retain(struct stack *stack);
void stack_release(struct stack *stack);
struct frames stack_frames(const struct stack *stack);

/* Visits the frames of every stack in use. No stack can be captured meanwhile. */
void stack_visit_every_frame(void (*visit)(const struct frame *frame, void *data), void *data);
