/* A part of a plan, as asynchronous copies of the driver's. */
#pragma once

#include "interpose/copies/plan.h"

/* Queues the offsets from `offset` up to `end`, between the device and the program's own memory. */
CUresult pieces_queue_direct(const struct plan *plan, size_t offset, size_t end);

/* Queues those offsets between the device and slots, where they lie without gaps. */
CUresult pieces_queue_staged(const struct plan *plan, size_t offset, size_t end, const char *slots);
