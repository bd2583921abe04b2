/* Telling the program's own code from the libraries that it calls. */
#pragma once

#include "report/io/text.h"
#include "report/symbols/symbols.h"

#define LIBRARY_C "libc"
#define LIBRARY_CXX "libstdc++"
#define LIBRARY_CUDA "CUDA"
#define LIBRARY_PYTHON "Python"

/* The library's name for people, or "" for the program's own code. `name` is shortened, or NULL. */
struct text library_of(const struct source_location *location, const char *name);
