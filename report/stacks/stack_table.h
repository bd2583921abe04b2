/* Call stacks. Equal ones are one object, which lasts while anything refers to it. */
#pragma once

#include "report/stacks/module.h"

/* NULL stands for no stack, and every function that takes a stack accepts it. */
struct stack;

/* A new reference. Only stack.c calls this, under its lock. */
struct stack *stack_table_intern(struct frames frames);

struct stack *stack_retain(struct stack *stack);
void stack_release(struct stack *stack);
struct frames stack_frames(const struct stack *stack);
