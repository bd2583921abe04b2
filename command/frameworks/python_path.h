/* The Python files that make CuPy and JAX show each array to the library. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/*
 * Writes the files under a new scratch folder, which the caller removes, and puts them first in
 * PYTHONPATH. After a failure it has warned, and has left no folder.
 */
bool python_path_add(char scratch[PATH_MAX]);
