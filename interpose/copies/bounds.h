/* The driver knows a pooled block only as its segment, which is often larger, and outlives it. */
#pragma once

#include "interpose/copies/copy.h"
#include "interpose/state/locking.h"

/*
 * Whether a large copy runs out of a block or uses a freed one, which the driver would refuse
 * without the pool. A small copy is not worth the look-up.
 */
WITHOUT_LOCK bool bounds_are_exceeded(const struct copy *copy);
