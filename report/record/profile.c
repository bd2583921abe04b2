#include "report/record/profile.h"

#include "base/child_reset.h"

#include <stdlib.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { KEY_SIZE = offsetof(struct sample, values), ALL_KINDS = ALL_KIND_COUNT - 1 };

_Static_assert((int)ALL_KIND_COUNT <= SERIES_LIMIT, "each kind has a series");

struct call_site {
    struct sample sample;
    size_t live_bytes, live_blocks;
    uint64_t peaks; /* the space's count, when the sample last took its share of the peak */
    UT_hash_handle hh;
};

static struct figures {
    uint64_t start;
    bool is_crowded, incomplete;
    struct call_site *sites;
    size_t site_counts[2]; /* of allocations, and of copies */
    struct space *spaces[SPACE_COUNT];
} figures;
RESET_IN_CHILD(figures);

static _Atomic pid_t owner;
RESET_IN_CHILD(owner);

static bool open_space(struct memory memory)
{
    struct space **space = &figures.spaces[space_of(memory)];
    *space = *space ?: calloc(1, sizeof **space);
    return *space != NULL;
}

static struct call_site *add_call_site(const struct sample *key)
{
    struct call_site *site = key->is_copy || open_space(key->memory) ? malloc(sizeof *site) : NULL;
    if (!site)
        return NULL;
    *site = (struct call_site){.sample = *key};
    HASH_ADD(hh, figures.sites, sample, KEY_SIZE, site);
    if (site->hh.tbl) {
        stack_retain(key->stack);
        figures.site_counts[key->is_copy]++;
        return site;
    }
    free(site);
    return NULL;
}

static struct call_site *find_call_site(const struct sample *key)
{
    struct call_site *site = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key has no padding
    HASH_FIND(hh, figures.sites, key, KEY_SIZE, site);
    return site;
}

/* No call site is added beyond the limit, so a free finds the one that its allocation had. */
static struct call_site *call_site_of(struct sample key)
{
    struct call_site *site = find_call_site(&key);
    if (!site && figures.site_counts[key.is_copy] >= SAMPLE_LIMIT) {
        figures.is_crowded = true;
        key.stack = NULL;
        site = find_call_site(&key);
    }
    site = site ?: add_call_site(&key);
    figures.incomplete |= !site;
    return site;
}

/* A new peak touches no call site. Each takes its share before it next changes, or is read. */
static struct space *catch_up(struct call_site *site)
{
    struct space *space = figures.spaces[space_of(site->sample.memory)];
    if (site->peaks != space->peaks) {
        site->peaks = space->peaks;
        site->sample.values[PEAK_BYTES] = site->live_bytes;
        site->sample.values[PEAK_BLOCKS] = site->live_blocks;
    }
    return space;
}

/* `sign` is 1 or -1. */
static void change(struct call_site *site, size_t size, uint64_t now, ptrdiff_t sign)
{
    struct space *space = catch_up(site);
    ptrdiff_t bytes = sign * (ptrdiff_t)size;
    site->live_bytes += (size_t)bytes;
    site->live_blocks += (size_t)sign;
    struct levels levels = space->timeline.now;
    for (size_t kind = site->sample.memory.kind; kind < ALL_KIND_COUNT; kind++)
        levels.of[kind] += (size_t)bytes;
    timeline_add(&space->timeline, now - figures.start, levels);
    if (levels.of[ALL_KINDS] > space->peak_bytes) {
        space->peak_bytes = levels.of[ALL_KINDS];
        space->peak_time = now - figures.start;
        space->peaks++;
    }
}

static void note_allocation(struct call_site *site, const struct event *event)
{
    uint64_t *values = site->sample.values;
    values[ALLOCATIONS]++;
    values[ALLOCATED_BYTES] += event->block.size;
    values[CALL_TIME] += event->nanoseconds;
    change(site, event->block.size, event->block.birth, 1);
}

static void note_end(struct call_site *site, const struct event *event)
{
    size_t size = event->block.size;
    /* The host may have had no memory to count the block's allocation. */
    if (site->live_blocks == 0 || site->live_bytes < size)
        return;
    uint64_t now = clock_nanoseconds();
    uint64_t *values = site->sample.values;
    bool was_freed = event_is_free(event);
    values[SHORT_LIVED] += was_freed && now - event->block.birth < SHORT_LIFE;
    values[LEFT_BYTES] += was_freed ? 0 : size;
    values[LEFT_BLOCKS] += !was_freed;
    change(site, size, now, -1);
}

static void begin_if_first(uint64_t start)
{
    if (!owner) {
        owner = getpid();
        figures.start = start;
    }
}

RARE void profile_note(const struct event *event)
{
    if (event->block.parent || event->block.memory.kind >= ALL_KIND_COUNT ||
        event->type == SURVIVED)
        return;
    begin_if_first(event->block.birth - event->nanoseconds);
    struct call_site *site = call_site_of(
        (struct sample){.stack = event->block.allocated, .memory = event->block.memory});
    if (site && event_is_allocation(event))
        note_allocation(site, event);
    else if (site)
        note_end(site, event);
}

void profile_note_copy(struct stack *stack, enum copy_direction direction, size_t size,
                       uint64_t nanoseconds)
{
    begin_if_first(clock_nanoseconds() - nanoseconds);
    struct call_site *site =
        call_site_of((struct sample){.stack = stack, .direction = direction, .is_copy = true});
    if (!site)
        return;
    site->sample.values[COPIES]++;
    site->sample.values[COPIED_BYTES] += size;
    site->sample.values[COPY_TIME] += nanoseconds;
}

/* The driver's figure for a process leaves managed memory out. */
void profile_note_card(int device, size_t bytes)
{
    struct space *space = figures.spaces[device];
    if (!space)
        return;
    const struct levels *now = &space->timeline.now;
    size_t unexplained = size_less(bytes, now->of[ALL_KINDS] - bytes_of_kind(now, MEMORY_MANAGED));
    space->unexplained = MAX(space->unexplained, unexplained);
    space->knows_unexplained = true;
}

static bool copy_space(struct profile *profile, size_t number)
{
    if (profile->spaces[number])
        return true;
    struct space *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = *figures.spaces[number];
    timeline_add(&copy->timeline, profile->duration, copy->timeline.now);
    profile->spaces[number] = copy;
    return true;
}

bool profile_copy(struct profile *profile)
{
    profile->samples =
        figures.sites ? calloc(HASH_COUNT(figures.sites), sizeof(struct sample)) : NULL;
    profile->duration = clock_nanoseconds() - figures.start;
    profile->is_crowded = figures.is_crowded;
    profile->incomplete = figures.incomplete;
    for (struct call_site *at = figures.sites; profile->samples && at; at = at->hh.next) {
        if (!at->sample.is_copy)
            catch_up(at);
        struct sample sample = at->sample;
        sample.values[LEFT_BYTES] =
            at->live_bytes + (profile->at_exit ? sample.values[LEFT_BYTES] : 0);
        sample.values[LEFT_BLOCKS] =
            at->live_blocks + (profile->at_exit ? sample.values[LEFT_BLOCKS] : 0);
        if (sample.is_copy || copy_space(profile, space_of(sample.memory)))
            profile->samples[profile->count++] = sample;
        else
            profile->incomplete = true;
    }
    return profile->samples != NULL;
}

void profile_discard(struct profile *profile)
{
    free(profile->samples);
    for (size_t i = 0; i < SPACE_COUNT; i++)
        free(profile->spaces[i]);
}

bool profile_has_begun(void)
{
    return owner && owner == getpid();
}
