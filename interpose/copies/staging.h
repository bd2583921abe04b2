/* Which copies are staged, and what a staged copy holds while it lasts. */
#pragma once

#include "interpose/copies/copy.h"
#include "interpose/state/locking.h"

/* The driver returns from a smaller upload without waiting for the stream's earlier work. */
enum { LARGE_COPY_SIZE = 4 << 20 };

/* Returns whether the copy has been made. If not, the driver is to make all of it. */
WITHOUT_LOCK bool staging_copy(const struct copy *copy);
