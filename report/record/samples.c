#include "report/record/samples.h"

#include "base/child_reset.h"
#include "base/hash.h"
#include "report/record/moments.h"
#include "report/record/own_record.h"
#include "report/record/stack_entries.h"

#include <stdlib.h>

/* uthash's own function takes a byte at a time. */
static unsigned hash_of(const struct sample_key *key)
{
    size_t rest =
        (memory_number(key->memory) * COPY_DIRECTION_COUNT + key->direction) * SAMPLE_TYPE_COUNT +
        key->type;
    return (unsigned)hash_append(hash_append(0, (uintptr_t)key->stack), rest);
}

#define HASH_FUNCTION(key, length, hash) ((hash) = hash_of(key))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

_Static_assert((int)ALL_KIND_COUNT <= SERIES_LIMIT, "each kind has a series");

struct site_entry {
    struct call_site site;
    UT_hash_handle hh;
};

static struct {
    struct site_entry *entries;
    size_t counts[2]; /* of allocations, and of copies */
    struct space_record *spaces[SPACE_COUNT];
    struct cached_bytes cached[SPACE_COUNT];
} samples;
RESET_IN_CHILD(samples);

static bool open_space(size_t number)
{
    if (samples.spaces[number])
        return true;
    struct space_record *space = own_record_draft(ENTRY_SPACE, sizeof *space);
    if (!space)
        return false;
    space->number = number;
    space->free_bytes = space->unexplained = UNKNOWN_BYTES;
    samples.spaces[number] = space;
    return own_record_commit();
}

static bool add_sample(struct call_site *site)
{
    const struct sample_key *key = &site->key;
    struct sample_record first = {.frame = stack_entries_add(key->stack),
                                  .type = (uint8_t)key->type,
                                  .direction = (uint8_t)key->direction,
                                  .kind = (uint8_t)key->memory.kind,
                                  .device = (uint8_t)key->memory.device};
    size_t columns = sample_is_in_space(&first) ? MOMENT_LIMIT : 0;
    if (columns > 0 && !open_space(space_of(key->memory)))
        return false;
    site->sample = own_record_draft(ENTRY_SAMPLE, sizeof first + columns * sizeof *first.history);
    if (!site->sample)
        return false;
    first.entry = site->sample->entry;
    *site->sample = first;
    site->id = own_record_commit();
    return true;
}

static size_t *count_of(const struct sample_key *key)
{
    return &samples.counts[key->type == SAMPLE_COPIES];
}

RARE static const struct call_site *add(const struct sample_key *key)
{
    struct site_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct site_entry){.site.key = *key};
    if (add_sample(&entry->site))
        HASH_ADD(hh, samples.entries, site.key, sizeof *key, entry);
    if (entry->hh.tbl) {
        stack_retain(key->stack);
        ++*count_of(key);
        return &entry->site;
    }
    free(entry);
    return NULL;
}

static const struct call_site *find(const struct sample_key *key)
{
    struct site_entry *entry = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key has no padding
    HASH_FIND(hh, samples.entries, key, sizeof *key, entry);
    return entry ? &entry->site : NULL;
}

/* No call site is added beyond the limit, so a free finds the one that its allocation had. */
const struct call_site *samples_find(struct sample_key key)
{
    const struct call_site *site = find(&key);
    if (!site && *count_of(&key) >= SAMPLE_LIMIT && key.type != SAMPLE_CACHE) {
        own_record()->is_crowded = true;
        key.stack = NULL;
        site = find(&key);
    }
    site = site ?: add(&key);
    if (!site)
        own_record()->incomplete = true;
    return site;
}

const struct call_site *samples_after(const struct call_site *site)
{
    const struct site_entry *next =
        site ? ((const struct site_entry *)site)->hh.next : samples.entries;
    return next ? &next->site : NULL;
}

static void change_moments(const struct call_site *site, size_t size, ptrdiff_t sign)
{
    size_t space = space_of(site->key.memory);
    moments_change(&samples.spaces[space]->moments, &samples.cached[space], site->sample,
                   own_record()->duration, size, sign);
}

void samples_change(const struct call_site *site, size_t size, ptrdiff_t sign)
{
    struct sample_record *sample = site->sample;
    if (!sample_is_in_space(sample)) {
        sample->values[LEFT_BYTES] += (size_t)sign * size;
        sample->values[LEFT_BLOCKS] += (size_t)sign;
        return;
    }
    change_moments(site, size, sign);
    struct timeline *timeline = &samples.spaces[space_of(site->key.memory)]->timeline;
    struct levels levels = timeline->now;
    for (size_t kind = sample->kind; kind < ALL_KIND_COUNT; kind++)
        levels.of[kind] += (size_t)sign * size;
    timeline_add(timeline, own_record()->duration, levels);
}

void samples_move(const struct call_site *from, const struct call_site *to, size_t size)
{
    size_t space = space_of(from->key.memory);
    if (from->key.type == SAMPLE_BLOCKS)
        moments_correct(&samples.spaces[space]->moments, &samples.cached[space],
                        own_record()->duration, size);
    change_moments(from, size, -1);
    change_moments(to, size, 1);
}

void samples_count_end(const struct call_site *site, enum event_type type, size_t size,
                       uint64_t lifetime)
{
    struct sample_record *sample = site->sample;
    bool has_blocks = sample->type != SAMPLE_CACHE;
    if (type != LOST_BY_RESET && type != LOST_BY_RELEASE) {
        sample->values[SHORT_LIVED] += has_blocks && lifetime < SHORT_LIFE;
        return;
    }
    struct loss *loss = type == LOST_BY_RESET ? &sample->reset : &sample->released;
    loss->bytes += size;
    loss->blocks += has_blocks;
}

struct space_record *samples_space(size_t number)
{
    return samples.spaces[number];
}

size_t samples_cached_in(size_t number)
{
    return samples.cached[number].now;
}
