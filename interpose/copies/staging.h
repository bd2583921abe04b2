/* Which copies are staged, and what a staged copy holds while it lasts. */
#pragma once

#include "interpose/copies/copy.h"
#include "interpose/state/locking.h"

/* Returns whether the copy has been made. If not, the driver is to make all of it. */
WITHOUT_LOCK bool staging_copy(const struct copy *copy);
