#include "interpose/state/closing.h"

#include <utlist.h>

static struct closing *closings GUARDED;
RESET_IN_CHILD(closings);

bool closing_is_under_way(void)
{
    return closings != NULL;
}

void closing_begin(struct closing *closing, CUcontext handle)
{
    closing_await(handle);
    *closing = (struct closing){.handle = handle, .thread = pthread_self()};
    LL_PREPEND(closings, closing);
    this_thread.claims++;
    state_end_epoch(); /* so that queries come to the lock, and wait */
}

void closing_end(struct closing *closing)
{
    this_thread.claims--;
    LL_DELETE(closings, closing);
    lock_wake_all(&state.lock);
}

bool closing_bars(CUcontext handle)
{
    const struct closing *closing = NULL;
    LL_FOREACH (closings, closing)
        if (closing->handle == handle && !pthread_equal(closing->thread, pthread_self()))
            return true;
    return false;
}

RARE bool closing_await(CUcontext handle)
{
    if (!closing_bars(handle))
        return true;
    /* The teardown itself may be waiting for a stream callback to return. */
    state_unlock();
    bool is_in_callback = driver_is_in_callback();
    state_lock();
    while (closing_bars(handle))
        if (is_in_callback || !state_wait())
            return false;
    return true;
}

struct context *closing_await_context(context_id id)
{
    struct context *context = context_find(id);
    if (!context || !closings)
        return context;
    return closing_await(context->handle) ? context_find(id) : NULL;
}

MAY_DROP_LOCK RARE static void await_owners(uint64_t address, size_t size)
{
    const struct segment *segment = NULL;
    while ((segment = index_segment_overlapping(&state.index, address, size))) {
        CUcontext owner = heap_of(segment)->context->handle;
        if (!closing_bars(owner) || !closing_await(owner))
            return;
    }
}

void closing_await_range(uint64_t address, size_t size)
{
    if (closings)
        await_owners(address, size);
}

struct block *closing_await_block(uint64_t address)
{
    closing_await_range(address, 1);
    return index_block_containing(&state.index, address);
}
