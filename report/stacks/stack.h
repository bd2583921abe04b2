/* Taking call stacks, from any thread. */
#pragma once

#include "config/options.h"
#include "report/stacks/python.h"
#include "report/stacks/stack_table.h"

/* The most frames that the CUDA runtime puts between its caller and the driver. */
enum { RUNTIME_FRAMES = 10 };

enum { STACK_FRAME_LIMIT = UNWIND_DEPTH_MAX + STACK_DEPTH_MAX };

/*
 * A new reference to a stack of up to `depth` frames beyond the runtime's, and as many of Python's;
 * NULL for 0.
 */
struct stack *stack_capture(const struct site *site, unsigned depth);

/* Call once, when the settings have been read and before any capture. */
void stack_configure(const struct interpreter *python);

/* Whether a setting needs to know where each block was allocated. */
bool stack_is_taken_of_allocations(void);

/* A new reference to a stack that is as deep as those settings need; NULL without them. */
struct stack *stack_of_allocation(const struct site *site);

/*
 * stack_of_allocation() for a framework's tensor. Its dozens of native frames would cost more than
 * its allocation does, so only the first is kept, unless the stack has no Python in it.
 */
struct stack *stack_of_tensor(const struct site *site);

/* A new reference to the stack of the Python frames alone, or NULL if there is none. */
struct stack *stack_of_python(void);

/* A new reference to the stack of the call that this thread is working for, or NULL. */
typedef struct stack *stack_finder(void);

/*
 * From now on, a stack goes on into the one that `find` gives. To find it may need the loader's
 * lock, so a driver's call asks only on threads that were started by a module with `part` in its
 * path.
 */
void stack_continue_workers(const char *part, stack_finder *find);

/* A new reference to a stack, even with stacks off: a repeat is known by its stack. */
struct stack *stack_of_incident(const struct site *site);

/* A new reference to the stack of frames that were read from a record; NULL for none. */
struct stack *stack_intern(struct frames frames);

/* The lasting module for such frames, or NULL if there are too many. */
const struct module *stack_intern_module(const struct module *description);
