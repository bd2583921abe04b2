/* Drives the pools and their policy from a trace, with addresses that are made up. */
#pragma once

#include "command/traces/walk.h"

/* The caller sets `settings`, and zeroes the rest. */
struct replayer {
    struct options settings;

    struct account accounts[MEMORY_COUNT];
    struct footprint footprints[MEMORY_COUNT];       /* of what is held */
    struct footprint joint_footprints[MEMORY_COUNT]; /* summed by memory_bounding() */

    struct context_heaps *heaps; /* by their key */
    struct block **blocks;       /* by their slot in the walk */
    size_t block_capacity;
    uint64_t next_address;
};

/* Reads GPUPOOL_* into `settings`, and warns of what a replay leaves out. */
void replayer_read_settings(void);

/* Replays the walk's current event. It may complain through the walk, which then ends. */
void replayer_event(struct replayer *replayer, struct walk *walk);

/* Frees the records. The statistics and the peaks remain. */
void replayer_finish(struct replayer *replayer);

static inline uint64_t replayer_driver_calls(const struct replayer *replayer, size_t account)
{
    const struct stats *stats = &replayer->accounts[account].stats;
    return stats->driver_allocations + stats->driver_frees;
}
