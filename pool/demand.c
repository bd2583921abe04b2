#include "pool/demand.h"

#include "base/clock.h"

#include <stdlib.h>

struct ghosts {
    size_t bytes;
    struct ghost {
        size_t count;
        size_t size;               /* of the largest */
        uint64_t idle_since, time; /* of the last */
    } classes[SIZE_CLASS_COUNT];
};

static uint64_t time_for(const struct budget *budget)
{
    return budget->lifetime ? clock_roughly() : 0;
}

/* A segment that was freed then would have aged by now, and so have served no one. */
static bool has_expired(const struct budget *budget, uint64_t time)
{
    return time_for(budget) - time > budget->lifetime;
}

void demand_forget(struct demand *demand)
{
    free(demand->ghosts);
    demand->ghosts = NULL;
}

static void drop(struct ghosts *ghosts, struct ghost *ghost, size_t count)
{
    ghost->count -= count;
    ghosts->bytes = size_less(ghosts->bytes, count * ghost->size);
}

RARE void demand_remember(struct demand *demand, struct budget *budget, size_t size)
{
    /* No cache would have kept more than this. */
    if (demand->ghosts && demand->ghosts->bytes > budget_bound(budget))
        demand_forget(demand);
    demand->ghosts = demand->ghosts ?: calloc(1, sizeof *demand->ghosts);
    if (!demand->ghosts)
        return;
    struct ghost *ghost = &demand->ghosts->classes[size_class_of(size)];
    if (has_expired(budget, ghost->time))
        drop(demand->ghosts, ghost, ghost->count);
    size_t largest = ghost->count > 0 ? MAX(ghost->size, size) : size;
    *ghost = (struct ghost){.count = ghost->count + 1,
                            .size = largest,
                            .idle_since = ++budget->clock,
                            .time = time_for(budget)};
    demand->ghosts->bytes += size;
}

RARE struct repeat demand_recall(struct demand *demand, const struct pool *pool, size_t size)
{
    size_t largest = MIN(pool_largest_fit(pool, size), SIZE_POOLABLE_MAX);
    unsigned last = MIN(size_class_of(largest), SIZE_CLASS_COUNT - 1);
    for (unsigned class = size_class_of(size); demand->ghosts && class <= last; class ++) {
        struct ghost *ghost = &demand->ghosts->classes[class];
        if (ghost->count > 0 && ghost->size >= size && !has_expired(pool->budget, ghost->time)) {
            drop(demand->ghosts, ghost, 1);
            return (struct repeat){.size = ghost->size, .idle_since = ghost->idle_since};
        }
    }
    return (struct repeat){0};
}

bool demand_earn(struct budget *budget, size_t size)
{
    size_t most = MIN(budget_most_cached(budget), budget_bound(budget));
    bool is_possible = !budget->cannot_earn && budget_earned_limit(budget) < most;
    budget->earned += is_possible ? size : 0;
    return is_possible;
}

RARE void demand_note_overflow(struct demand *demand, const struct budget *budget, size_t size)
{
    size_t earlier = has_expired(budget, demand->loose_time) ? 0 : demand->loose_bytes;
    demand->loose_bytes = MIN(earlier + size, budget_bound(budget));
    demand->loose_time = time_for(budget);
}

RARE void demand_note_shortfall(struct demand *demand, struct budget *budget, size_t size)
{
    size_t repeated = has_expired(budget, demand->loose_time) ? 0 : MIN(size, demand->loose_bytes);
    demand->loose_bytes -= repeated;
    demand_earn(budget, repeated);
}
