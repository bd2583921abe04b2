#pragma once

#include "tests/support/gpu.h"

enum { THREAD_COUNT = 16 };

/* Each thread repeats `step` in a stream of its own. Prints the wall time over all their steps. */
void time_in_threads(const char *name, void (*step)(CUstream));
