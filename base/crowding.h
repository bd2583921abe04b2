/* Tells a thread when other work wants its core, or when its cgroup's quota has run out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A thread's use of its core so far. */
struct core_use {
    uint64_t time, time_on_core;
    long preemptions, sleeps;
};

struct core_use crowding_sample(void);

/* Judges the time since `earlier` once there is enough of it, and then renews that sample. */
bool crowding_is_seen(struct core_use *earlier);
