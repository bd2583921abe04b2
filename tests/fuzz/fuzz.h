/* What the libFuzzer targets share. */
#pragma once

#include "report/io/log.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The calls of log_to_stderr(), which here formats its message and prints nothing. */
extern size_t messages;
