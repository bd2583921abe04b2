/*
 * The one wait that a capture can survive is a real free. A carved block cannot be given to the
 * driver, so a token is allocated and freed in its place. That can run out of memory. These
 * need the lock, and drop it.
 */
#pragma once

#include "interpose/state/context.h"

/* For a free of the program's, which meets whatever rule a capture's mode sets. */
CUresult token_free_for_program(struct context *context);

CUresult token_free_for_own_sake(struct context *context);
