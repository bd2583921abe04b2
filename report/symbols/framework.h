/* The frameworks that have pools of their own, and keep them until the process ends. */
#pragma once

#include "report/stacks/module.h"

/* Why gpupool has little to do, if one of them is loaded; or NULL. */
const char *framework_advice(void);

/* The name of the framework that made this allocation for its caches, or NULL. */
const char *framework_keeping(struct frames allocation);

/*
 * Where allocations take no stack, any block may be a framework's. Returns the names of those that
 * this or an earlier call found loaded, as in "PyTorch or CuPy", or NULL. One thread at a time.
 */
const char *framework_presumed(void);
