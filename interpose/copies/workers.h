/*
 * The threads that run a staged copy's tasks. They never call the driver. Each ends by itself, when
 * it has been idle or when other work wants its core.
 */
#pragma once

#include "interpose/copies/tasks.h"

/* Describes the calling thread, and starts the workers that it may have. False for none. */
bool workers_start(struct caller *caller);
bool workers_exist(void);
