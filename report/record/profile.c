#include "report/record/profile.h"

#include "base/child_reset.h"

#include <stdlib.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { KEY_SIZE = offsetof(struct sample, values), ALL_KINDS = ALL_KIND_COUNT - 1 };

_Static_assert((int)ALL_KIND_COUNT <= SERIES_LIMIT, "each kind has a series");

struct source {
    struct sample sample;
    size_t live_bytes, live_blocks;
    uint64_t peaks; /* the space's count, when the sample last took its share of the peak */
    UT_hash_handle hh;
};

/* A live block. */
struct holding {
    uint64_t serial, birth;
    size_t size;
    struct source *source;
    UT_hash_handle hh;
};

static struct books {
    uint64_t start;
    bool is_crowded, incomplete;
    struct source *sources;
    struct holding *holdings;
    struct space *spaces[SPACE_COUNT];
} books;
RESET_IN_CHILD(books);

static _Atomic pid_t owner;
RESET_IN_CHILD(owner);

static struct source *add_source(const struct sample *key)
{
    struct space **space = &books.spaces[space_of(key->memory)];
    *space = *space ?: calloc(1, sizeof **space);
    struct source *source = *space ? malloc(sizeof *source) : NULL;
    if (!source)
        return NULL;
    *source = (struct source){.sample = *key};
    HASH_ADD(hh, books.sources, sample, KEY_SIZE, source);
    if (source->hh.tbl) {
        stack_retain(key->stack);
        return source;
    }
    free(source);
    return NULL;
}

static struct source *source_of(struct stack *stack, struct memory memory)
{
    struct sample key = {stack, .memory = memory};
    struct source *source = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key has no padding
    HASH_FIND(hh, books.sources, &key, KEY_SIZE, source);
    if (!source && HASH_COUNT(books.sources) >= SAMPLE_LIMIT) {
        books.is_crowded = true;
        key.stack = NULL;
        HASH_FIND(hh, books.sources, &key, KEY_SIZE, source);
    }
    return source ?: add_source(&key);
}

/* A new peak touches no source. Each takes its share before it next changes, or is read. */
static struct space *catch_up(struct source *source)
{
    struct space *space = books.spaces[space_of(source->sample.memory)];
    if (source->peaks != space->peaks) {
        source->peaks = space->peaks;
        source->sample.values[PEAK_BYTES] = source->live_bytes;
        source->sample.values[PEAK_BLOCKS] = source->live_blocks;
    }
    return space;
}

/* `sign` is 1 or -1. */
static void change(const struct holding *holding, uint64_t now, ptrdiff_t sign)
{
    struct source *source = holding->source;
    struct space *space = catch_up(source);
    ptrdiff_t bytes = sign * (ptrdiff_t)holding->size;
    source->live_bytes += (size_t)bytes;
    source->live_blocks += (size_t)sign;
    struct levels levels = space->timeline.now;
    for (size_t kind = source->sample.memory.kind; kind < ALL_KIND_COUNT; kind++)
        levels.of[kind] += (size_t)bytes;
    timeline_add(&space->timeline, now - books.start, levels);
    if (levels.of[ALL_KINDS] > space->peak_bytes) {
        space->peak_bytes = levels.of[ALL_KINDS];
        space->peak_time = now - books.start;
        space->peaks++;
    }
}

static struct holding *add_holding(const struct block_info *block, uint64_t now)
{
    struct source *source = source_of(block->allocated, block->memory);
    struct holding *holding = source ? malloc(sizeof *holding) : NULL;
    if (!holding)
        return NULL;
    *holding = (struct holding){block->serial, now, block->size, .source = source};
    HASH_ADD(hh, books.holdings, serial, sizeof holding->serial, holding);
    if (holding->hh.tbl)
        return holding;
    free(holding);
    return NULL;
}

RARE void profile_note_allocation(const struct block_info *block, uint64_t nanoseconds)
{
    if (!profile_is_on())
        return;
    uint64_t now = clock_nanoseconds();
    if (!owner) {
        owner = getpid();
        books.start = now - nanoseconds;
    }
    const struct holding *holding = add_holding(block, now);
    books.incomplete |= !holding;
    if (!holding)
        return;
    uint64_t *values = holding->source->sample.values;
    values[ALLOCATIONS]++;
    values[ALLOCATED_BYTES] += block->size;
    values[CALL_TIME] += nanoseconds;
    change(holding, now, 1);
}

static void end_holding(uint64_t serial, bool was_freed)
{
    struct holding *holding = NULL;
    HASH_FIND(hh, books.holdings, &serial, sizeof serial, holding);
    if (!holding)
        return;
    uint64_t now = clock_nanoseconds();
    uint64_t *values = holding->source->sample.values;
    values[SHORT_LIVED] += was_freed && now - holding->birth < SHORT_LIFE;
    values[LEFT_BYTES] += was_freed ? 0 : holding->size;
    values[LEFT_BLOCKS] += !was_freed;
    change(holding, now, -1);
    HASH_DELETE(hh, books.holdings, holding);
    free(holding);
}

RARE void profile_note_free(uint64_t serial)
{
    end_holding(serial, true);
}

void profile_note_loss(uint64_t serial)
{
    end_holding(serial, false);
}

/* The driver's figure for a process leaves managed memory out. */
void profile_note_card(int device, size_t bytes)
{
    struct space *space = books.spaces[device];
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
    *copy = *books.spaces[number];
    timeline_add(&copy->timeline, profile->duration, copy->timeline.now);
    profile->spaces[number] = copy;
    return true;
}

bool profile_copy(struct profile *profile)
{
    profile->samples =
        books.sources ? calloc(HASH_COUNT(books.sources), sizeof(struct sample)) : NULL;
    profile->duration = clock_nanoseconds() - books.start;
    profile->is_crowded = books.is_crowded;
    profile->incomplete = books.incomplete;
    for (struct source *at = books.sources; profile->samples && at; at = at->hh.next) {
        catch_up(at);
        struct sample sample = at->sample;
        sample.values[LEFT_BYTES] =
            at->live_bytes + (profile->at_exit ? sample.values[LEFT_BYTES] : 0);
        sample.values[LEFT_BLOCKS] =
            at->live_blocks + (profile->at_exit ? sample.values[LEFT_BLOCKS] : 0);
        if (copy_space(profile, space_of(sample.memory)))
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
