/* The hooks of RETRIED_CALLS. The C names differ from the symbols to keep clear of cuda.h. */
#pragma once

#include "interpose/hooks/bind.h"

#define DECLARE_RETRY(name) EXPORT untyped_call retry_##name __asm__(#name);
RETRIED_CALLS(DECLARE_RETRY)
#undef DECLARE_RETRY
