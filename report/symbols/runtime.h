/* Recognising the CUDA runtime's code in a stack. */
#pragma once

#include "report/stacks/module.h"

/* Whether this is code of the CUDA runtime, shared, static or inline. Any argument may be NULL. */
bool runtime_owns(const struct module *module, const char *function, const char *file);

enum purpose { CALL_UNKNOWN, CALL_FREES, CALL_FREES_NOTHING };

/* CALL_UNKNOWN unless the function, which may be NULL, is one of the runtime's public ones. */
enum purpose runtime_purpose_of(const char *function);
