/* The call totals of one run's processes, added up. */
#pragma once

#include "report/call_timer.h"

struct tally {
    size_t processes;
    struct process_totals sum; /* with the last advice that any process gave */
    struct kind_totals all_kinds;
};

struct tally tally_folder(const char *folder);

static inline uint64_t both_directions(const uint64_t figures[DIRECTION_COUNT])
{
    return figures[ALLOCATING] + figures[FREEING];
}
