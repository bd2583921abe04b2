/* From a Python code object to a function, a file and a line, without calling the interpreter. */
#pragma once

#include "report/stacks/module.h"
#include "report/stacks/python_layout.h"

/*
 * The frame for the instruction at byte `offset`. Its module is NULL if the instruction has no
 * line, or if too many functions have been seen. One thread at a time.
 */
struct frame python_code_frame(const struct python_layout *layout, const void *code, long offset);

/* The lasting module of a function, or NULL. One thread at a time, as for python_code_frame(). */
const struct module *python_code_module(const char *file, const char *function);
