#include "report/caches/ordered_cache.h"

#include "base/child_reset.h"
#include "report/record/own_record.h"
#include "report/record/profile.h"
#include "report/record/samples.h"

#include <sys/param.h>

static const struct call_site *sites[DEVICE_LIMIT];
RESET_IN_CHILD(sites);

size_t ordered_cache_bytes(int device)
{
    return sites[device] ? sites[device]->sample->values[LEFT_BYTES] : 0;
}

void ordered_cache_set(struct memory memory, size_t reserved, struct stack *stack)
{
    const struct call_site **site = &sites[memory.device];
    uint64_t now = clock_nanoseconds();
    if (!profile_begin_change(now, now))
        return;
    *site = *site
                ?: samples_find(
                       (struct sample_key){.stack = stack, .memory = memory, .type = SAMPLE_CACHE});
    if (!*site)
        return;
    size_t counted = bytes_of_kind(&samples_space(space_of(memory))->timeline.now, memory.kind);
    if (reserved > counted)
        samples_change(*site, reserved - counted, 1);
    else if (reserved < counted)
        samples_change(*site, MIN(counted - reserved, ordered_cache_bytes(memory.device)), -1);
}

/* Bytes leave one sample before they reach the other, or the total would have a false peak. */
RARE bool ordered_cache_note(const struct event *event)
{
    const struct block_info *block = &event->block;
    const struct call_site *site = sites[block->memory.device];
    if (!site || block->memory.kind != site->key.memory.kind || !own_record())
        return false;
    if (event_is_allocation(event))
        samples_change(site, MIN(block->size, ordered_cache_bytes(block->memory.device)), -1);
    profile_note(event);
    if (event_is_free(event))
        samples_change(site, block->size, 1);
    return true;
}
