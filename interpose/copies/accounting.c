#include "interpose/copies/accounting.h"

#include "base/hints.h"
#include "interpose/state/earlier_work.h"
#include "interpose/state/recorder.h"
#include "interpose/state/state.h"
#include "report/call_timer.h"
#include "report/record/profile.h"

/*
 * A small copy can take the driver as little as 2 µs. The fine clock would add 2% to that, and
 * asking about two addresses 10%, so only the first so many small copies get them. The coarse
 * clock's errors cancel out in a sum.
 */
enum { EXACT_SMALL_COPIES = 1000 };

static atomic_uint small_copies;
RESET_IN_CHILD(small_copies);

static bool is_measured_exactly(size_t size)
{
    if (size >= LARGE_COPY_SIZE || call_timer_is_on || profile_is_on())
        return true;
    return small_copies < EXACT_SMALL_COPIES && small_copies++ < EXACT_SMALL_COPIES;
}

/* 0 for pageable memory. Unlike the call for one attribute, this one does not fail for that. */
static CUmemorytype type_at(uint64_t address)
{
    CUmemorytype type = 0;
    driver.cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
                                  &(void *){&type}, address);
    return type;
}

static bool is_on_host(const struct side *side)
{
    CUmemorytype type = side->type == CU_MEMORYTYPE_UNIFIED ? type_at(side->address) : side->type;
    return !type || type == CU_MEMORYTYPE_HOST;
}

/* False for a copy that is known to stay on the host, or on GPUs. */
static bool find_direction(const struct copy *copy, bool may_ask, enum copy_direction *direction)
{
    *direction = COPY_UNDIRECTED;
    if (!may_ask &&
        (copy->from.type == CU_MEMORYTYPE_UNIFIED || copy->to.type == CU_MEMORYTYPE_UNIFIED))
        return true;
    bool is_from_host = is_on_host(&copy->from);
    *direction = is_from_host ? COPY_UPLOAD : COPY_DOWNLOAD;
    return is_from_host != is_on_host(&copy->to);
}

static CUmemorytype host_type(const struct copy *copy, enum copy_direction direction)
{
    return type_at(direction == COPY_UPLOAD ? copy->from.address : copy->to.address);
}

static bool waits_for_stream(const struct copy *copy, enum copy_direction direction,
                             bool is_synchronous)
{
    CUmemorytype type = host_type(copy, direction);
    if (is_synchronous)
        return !type || type == CU_MEMORYTYPE_HOST;
    return !type && (direction == COPY_DOWNLOAD || copy_size(copy) >= LARGE_COPY_SIZE);
}

RARE static void examine_for_compare(struct measured_copy *measured, const struct copy *copy,
                                     bool is_synchronous)
{
    if (measured->route == ROUTE_DRIVER && host_type(copy, measured->direction))
        measured->route = ROUTE_PINNED;
    if (earlier_work_is_timed() && waits_for_stream(copy, measured->direction, is_synchronous))
        measured->waited = earlier_work_await_in_stream(copy->stream);
}

struct measured_copy accounting_begin(const struct copy *copy, bool is_synchronous)
{
    size_t size = copy_size(copy);
    bool is_exact = is_measured_exactly(size);
    struct measured_copy measured = {.size = size,
                                     .route = size < LARGE_COPY_SIZE ? ROUTE_SMALL : ROUTE_DRIVER,
                                     .clock = is_exact ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE};
    if (size == 0 || !find_direction(copy, is_exact, &measured.direction))
        return (struct measured_copy){0};
    if (call_timer_is_on)
        examine_for_compare(&measured, copy, is_synchronous);
    measured.began = clock_read(measured.clock);
    return measured;
}

WITHOUT_LOCK RARE static void add_to_profile(const struct measured_copy *measured,
                                             uint64_t nanoseconds, const struct site *site)
{
    struct stack *stack = state_is_interrupted() ? NULL : stack_of_allocation(site);
    if (state_lock_if_safe()) {
        profile_note_copy(stack, measured->direction, measured->size, nanoseconds);
        state_unlock();
        recorder_start();
    }
    stack_release(stack);
}

void accounting_end(const struct measured_copy *measured, bool is_staged, const struct site *site)
{
    if (measured->size == 0)
        return;
    uint64_t nanoseconds = measured->waited + clock_read(measured->clock) - measured->began;
    copy_stats_count(measured->direction, is_staged ? ROUTE_STAGED : measured->route,
                     measured->size, nanoseconds);
    if (measured->waited)
        call_timer_add(WAITING_IN_COPIES, measured->waited);
    if (profile_is_on())
        add_to_profile(measured, nanoseconds, site);
}
