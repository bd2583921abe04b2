#include "report/caches/caches.h"

#include "base/child_reset.h"
#include "report/caches/tensor_table.h"
#include "report/record/profile.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct cache_segment {
    struct range range; /* empty while a handle is not mapped */
    const struct call_site *cache, *origin;
    enum framework framework;
    bool is_mapping;
    size_t tensor_count; /* of those that start in it */
    size_t size;
    uint64_t serial;             /* of its block */
    struct live_tensor *tensors; /* see chain_tensors() */
    UT_hash_handle hh;
};

static struct {
    struct cache_segment *by_serial;
    struct ranges by_range;
    struct tensor_table tensors;
} caches;
RESET_IN_CHILD(caches);

static uint64_t live_bytes(const struct call_site *site)
{
    return site->sample->values[LEFT_BYTES];
}

static struct cache_segment *segment_at(uint64_t address)
{
    return (struct cache_segment *)ranges_find(&caches.by_range, address);
}

static struct cache_segment *segment_of(uint64_t serial)
{
    struct cache_segment *segment = NULL;
    HASH_FIND(hh, caches.by_serial, &serial, sizeof serial, segment);
    return segment;
}

static bool set_range(struct cache_segment *segment, struct range range)
{
    ranges_remove(&caches.by_range, &segment->range);
    segment->range = range;
    ranges_add(&caches.by_range, &segment->range);
    return segment->range.size > 0;
}

/* A segment's tensors count as allocations in its place. Its time stays with its own sample. */
static void count_allocation(const struct call_site *site, size_t size, ptrdiff_t sign)
{
    site->sample->values[ALLOCATIONS] += (size_t)sign;
    site->sample->values[ALLOCATED_BYTES] += (size_t)sign * size;
}

static struct cache_segment *add_segment(const struct tensor *tensor, const struct parent *parent)
{
    const struct block_info *block = &parent->block;
    const struct call_site *origin =
        samples_find((struct sample_key){.stack = block->allocated, .memory = block->memory});
    if (!origin || !sample_is_in_space(origin->sample) || live_bytes(origin) < block->size)
        return NULL;
    const struct call_site *cache = samples_find((struct sample_key){
        .stack = tensor->cache_stack, .memory = block->memory, .type = SAMPLE_CACHE});
    struct cache_segment *segment = cache ? malloc(sizeof *segment) : NULL;
    if (!segment)
        return NULL;
    *segment = (struct cache_segment){.serial = block->serial,
                                      .size = block->size,
                                      .framework = tensor->framework,
                                      .is_mapping = block->address != parent->range.start,
                                      .origin = origin,
                                      .cache = cache};
    HASH_ADD(hh, caches.by_serial, serial, sizeof segment->serial, segment);
    if (!segment->hh.tbl) {
        free(segment);
        return NULL;
    }
    count_allocation(origin, block->size, -1);
    samples_move(origin, cache, block->size);
    return segment;
}

RARE static struct cache_segment *adopt(const struct tensor *tensor, uint64_t address,
                                        parent_finder *find_parent)
{
    struct parent parent;
    if (!find_parent(address, &parent))
        return NULL;
    struct cache_segment *segment = segment_of(parent.block.serial) ?: add_segment(tensor, &parent);
    return segment && set_range(segment, parent.range) ? segment : NULL;
}

/* The segment in which the tensor starts; or NULL unless all of it is in its framework's cache. */
static struct cache_segment *find_segments(const struct tensor *tensor, parent_finder *find_parent)
{
    struct cache_segment *first = NULL;
    for (uint64_t at = tensor->range.start; at - tensor->range.start < tensor->range.size;) {
        struct cache_segment *segment = segment_at(at) ?: adopt(tensor, at, find_parent);
        first = first ?: segment;
        if (!segment || segment->framework != tensor->framework || segment->cache != first->cache)
            return NULL;
        at = segment->range.start + segment->range.size;
    }
    return first;
}

static void attach(struct live_tensor *live, struct cache_segment *segment, struct stack *stack)
{
    live->site = samples_find((struct sample_key){
        .stack = stack, .memory = segment->cache->key.memory, .type = SAMPLE_TENSORS});
    if (!live->site || live_bytes(segment->cache) < live->range.size)
        return;
    live->segment = segment;
    segment->tensor_count++;
    count_allocation(live->site, live->range.size, 1);
    samples_move(segment->cache, live->site, live->range.size);
}

static void detach(struct live_tensor *live)
{
    samples_move(live->site, live->segment->cache, live->range.size);
    live->segment->tensor_count--;
    live->segment = NULL;
}

static void forget_tensor(struct live_tensor *live)
{
    if (live->segment)
        detach(live);
    tensor_table_remove(&caches.tensors, live);
}

/* An older tensor of the same name has evidently been freed. */
bool caches_add_tensor(const struct tensor *tensor, parent_finder *find_parent)
{
    uint64_t now = clock_nanoseconds();
    if (!tensor->name || !profile_begin_change(now, now))
        return false;
    struct live_tensor *live = tensor_table_find(&caches.tensors, tensor->name);
    if (live)
        forget_tensor(live);
    live = tensor_table_add(&caches.tensors, &(struct live_tensor){.name = tensor->name,
                                                                   .birth = now,
                                                                   .range = tensor->range,
                                                                   .framework = tensor->framework});
    struct cache_segment *segment = live ? find_segments(tensor, find_parent) : NULL;
    if (segment)
        attach(live, segment, tensor->stack);
    return live != NULL;
}

size_t caches_remove_tensor(uint64_t name)
{
    struct live_tensor *live = tensor_table_find(&caches.tensors, name);
    uint64_t now = clock_nanoseconds();
    if (!live || !profile_begin_change(now, now))
        return 0;
    size_t size = live->range.size;
    if (live->segment)
        samples_count_end(live->site, FREED, size, now - live->birth);
    forget_tensor(live);
    return size;
}

static void forget_segment(struct cache_segment *segment)
{
    ranges_remove(&caches.by_range, &segment->range);
    HASH_DELETE(hh, caches.by_serial, segment); // NOLINT(clang-analyzer-unix.Malloc)
    free(segment);
}

void caches_abandon(enum framework framework)
{
    profile_note_framework(framework, FRAMEWORK_DISAGREED);
    uint64_t now = clock_nanoseconds();
    if (!profile_begin_change(now, now))
        return;
    FOR_EACH_PLACE (&caches.tensors, live)
        while (live->framework == framework)
            forget_tensor(live);
    struct cache_segment *segment = NULL;
    struct cache_segment *next = NULL;
    HASH_ITER (hh, caches.by_serial, segment, next) {
        if (segment->framework != framework)
            continue;
        count_allocation(segment->origin, segment->size, 1);
        samples_move(segment->cache, segment->origin, segment->size);
        forget_segment(segment);
    }
}

/* A context's segments end one after another, so one pass finds the tensors of them all. */
static void chain_tensors(void)
{
    for (struct cache_segment *at = caches.by_serial; at; at = at->hh.next)
        at->tensors = NULL;
    FOR_EACH_PLACE (&caches.tensors, live) {
        if (live->segment) {
            live->next = live->segment->tensors;
            live->segment->tensors = live;
        }
    }
    caches.tensors.is_chained = true;
}

/* Tensors can outlast their memory, as when a context goes. Returns their bytes. */
static size_t detach_all(struct cache_segment *segment, enum event_type type)
{
    if (segment->tensor_count == 0)
        return 0;
    if (!caches.tensors.is_chained)
        chain_tensors();
    size_t bytes = 0;
    for (struct live_tensor *live = segment->tensors; live; live = live->next) {
        samples_count_end(live->site, type, live->range.size, SHORT_LIFE);
        bytes += live->range.size;
        detach(live);
    }
    return bytes;
}

static bool end_segment(struct cache_segment *segment, enum event_type type)
{
    size_t used = detach_all(segment, type);
    /* A tensor that starts in another segment may still reach into this one. */
    if (live_bytes(segment->cache) < segment->size) {
        caches_abandon(segment->framework);
        return false;
    }
    samples_change(segment->cache, segment->size, -1);
    samples_count_end(segment->cache, type, size_less(segment->size, used), SHORT_LIFE);
    forget_segment(segment);
    return true;
}

RARE bool caches_note(const struct event *event)
{
    if (!caches.by_serial || event_is_allocation(event))
        return false;
    if (event->block.parent) {
        struct cache_segment *unmapped = segment_at(event->block.address);
        if (unmapped && unmapped->is_mapping)
            ranges_remove(&caches.by_range, &unmapped->range);
        return false;
    }
    struct cache_segment *segment = segment_of(event->block.serial);
    uint64_t now = clock_nanoseconds();
    return segment && profile_begin_change(now, now) && end_segment(segment, event->type);
}

void caches_list(size_t space, struct extents *segments, struct extents *tensors)
{
    *segments =
        (struct extents){.items = calloc(HASH_COUNT(caches.by_serial) + 1, sizeof(struct extent))};
    *tensors = (struct extents){.items = calloc(caches.tensors.count + 1, sizeof(struct extent))};
    if (!segments->items || !tensors->items)
        return;
    for (const struct cache_segment *at = caches.by_serial; at; at = at->hh.next)
        if (at->range.size > 0 && space_of(at->cache->key.memory) == space)
            segments->items[segments->count++] =
                (struct extent){.range = at->range, .is_mapping = at->is_mapping};
    FOR_EACH_PLACE (&caches.tensors, at)
        if (at->segment && space_of(at->site->key.memory) == space)
            tensors->items[tensors->count++] =
                (struct extent){.range = at->range, .sample = at->site->id};
}
