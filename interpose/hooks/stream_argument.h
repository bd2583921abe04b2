/* Which stream a retried call is ordered in. */
#pragma once

#include "interpose/driver/driver.h"

/* `call` is a member of `driver`, and `words` are its arguments. NULL if it is ordered in none. */
CUstream stream_argument(untyped_call *const *call, const uintptr_t *words);
