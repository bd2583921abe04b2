/* Recognising NVIDIA's code in a stack. */
#pragma once

#include "report/module.h"

enum { NVIDIA_LIBRARY_COUNT = 13 };

/* How the file names of the libraries start. */
extern const char *const nvidia_libraries[NVIDIA_LIBRARY_COUNT];

/* The position in that list of the library at `path`, or -1. */
int nvidia_library_of(const char *path);

/* The position of the library that made this allocation for itself, or -1. */
int nvidia_keeper_of(struct frames allocation);

/* Whether this is code of the CUDA runtime, shared, static or inline. Any argument may be NULL. */
bool nvidia_is_runtime(const struct module *module, const char *function, const char *file);
