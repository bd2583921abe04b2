/*
 * The threads that run a staged copy's tasks. They never call the driver. Each ends by itself, when
 * it has been idle or when other work wants its core.
 */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Starts the workers that the calling thread may have, on `cpus`. False if there are none. */
bool workers_start(cpu_set_t *cpus);
bool workers_exist(void);
