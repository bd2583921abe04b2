/* Measuring the program's copies between the host and a GPU, for statistics and profiles. */
#pragma once

#include "interpose/copies/copy.h"
#include "interpose/state/locking.h"
#include "report/copy_stats.h"
#include "report/stacks/unwind.h"

#include <time.h>

struct measured_copy {
    size_t size; /* 0 for a copy that does not count */
    enum copy_direction direction;
    enum copy_route route; /* if it is not staged */
    clockid_t clock;
    uint64_t waited; /* for earlier work, before the clock began */
    uint64_t began;
};

/* `is_synchronous` is true for the calls that take no stream. */
struct measured_copy accounting_begin(const struct copy *copy, bool is_synchronous);

/* For a copy that has succeeded. */
WITHOUT_LOCK void accounting_end(const struct measured_copy *measured, bool is_staged,
                                 const struct site *site);
