#include "interpose/state/card_use.h"

#include "interpose/driver/nvml.h"
#include "interpose/state/events.h"
#include "report/record/profile.h"

#include <errno.h>

NEEDS_LOCK static bool has_context_on(int device)
{
    const struct account *account =
        state_account((struct memory){.kind = MEMORY_DEVICE, .device = device});
    FOR_EACH_CONTEXT (context)
        if (context_heaps_in(context, account))
            return true;
    return false;
}

static size_t held_unused_on(int device)
{
    size_t bytes = 0;
    for (enum memory_kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct budget *budget =
            &state_account((struct memory){.kind = kind, .device = device})->budget;
        if (kinds[kind].is_on_gpu && !kinds[kind].is_paged)
            bytes += size_less(budget->held, budget->requested);
    }
    return bytes;
}

NEEDS_LOCK static uint64_t count_changes(void)
{
    return events_count() + state.index.epoch;
}

/* A figure is dropped if another thread has changed the memory meanwhile, unless it is the last. */
MAY_DROP_LOCK static void measure(int device)
{
    enum { TRIES = 3 };
    for (int tries = TRIES; tries > 0 && has_context_on(device); tries--) {
        uint64_t changes = count_changes();
        state_unlock();
        size_t bytes = nvml_process_use(device);
        state_lock();
        if (changes != count_changes() && tries > 1)
            continue;
        if (bytes > 0)
            profile_note_card(device, size_less(bytes, held_unused_on(device)));
        return;
    }
}

void card_use_measure(void)
{
    if (!profile_is_on() || !profile_has_begun() || !state_lock_or_give_up())
        return;
    int saved_errno = errno;
    for (int device = 0; device < DEVICE_LIMIT; device++)
        measure(device);
    state_unlock();
    errno = saved_errno;
}
