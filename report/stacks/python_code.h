/* From a Python code object to a function, a file and a line, without calling the interpreter. */
#pragma once

#include "report/stacks/module.h"
#include "report/stacks/python_layout.h"

struct python_instruction {
    const void *code;
    long offset; /* in bytes */
};

/* Tells instructions apart, so long as the interpreter is not started again. */
uint64_t python_code_digest(const struct python_layout *layout, struct python_instruction at);

/*
 * The frame for an instruction. Its module is NULL if the instruction has no
 * line, or if too many functions have been seen. One thread at a time.
 */
struct frame python_code_frame(const struct python_layout *layout, struct python_instruction at);

/* The lasting module of a function, or NULL. One thread at a time, as for python_code_frame(). */
const struct module *python_code_module(const char *file, const char *function);
