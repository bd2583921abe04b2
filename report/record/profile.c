#include "report/record/profile.h"

#include "base/child_reset.h"
#include "base/thread.h"
#include "config/launched.h"
#include "report/io/log.h"
#include "report/record/identity.h"
#include "report/record/moments.h"
#include "report/record/own_record.h"
#include "report/record/shared_record.h"
#include "report/record/stack_entries.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { ALL_KINDS = ALL_KIND_COUNT - 1 };

_Static_assert((int)ALL_KIND_COUNT <= SERIES_LIMIT, "each kind has a series");

struct key {
    struct stack *stack;
    struct memory memory;
    enum copy_direction direction;
    unsigned is_copy; /* a bool would leave padding */
};

struct call_site {
    struct key key;
    struct sample_record *sample;
    entry_id id;
    UT_hash_handle hh;
};

bool profile_is_recorded;

static struct figures {
    bool has_tried;
    uint64_t start, changes;
    struct call_site *sites;
    size_t site_counts[2]; /* of allocations, and of copies */
    struct space_record *spaces[SPACE_COUNT];
} figures;
RESET_IN_CHILD(figures);

static _Atomic pid_t owner;
RESET_IN_CHILD(owner);

void profile_configure(void)
{
    profile_is_recorded =
        profile_is_on() || (*shared_record_job() && secure_getenv(OUTCOMES_VARIABLE));
}

RARE static void begin(uint64_t start)
{
    int saved_errno = errno;
    int cancellation = thread_defer_cancellation();
    figures.start = start;
    figures.has_tried = true;
    if (own_record_open() && identity_add_entry())
        owner = getpid();
    else if (profile_is_on())
        log_warning("there will be no profile: the host has no memory for its record");
    thread_restore_cancellation(cancellation);
    errno = saved_errno;
}

/* Moves the record on to a change at `now`, of a call from `start`. False if there is no record. */
static bool begin_change(uint64_t start, uint64_t now)
{
    if (!figures.has_tried)
        begin(start);
    if (!owner || !own_record())
        return false;
    figures.changes++;
    own_record()->duration = now - figures.start;
    return true;
}

static bool open_space(size_t number)
{
    if (figures.spaces[number])
        return true;
    struct space_record *space = own_record_draft(ENTRY_SPACE, sizeof *space);
    if (!space)
        return false;
    space->number = number;
    space->free_bytes = space->unexplained = UNKNOWN_BYTES;
    figures.spaces[number] = space;
    return own_record_commit();
}

static bool add_sample(struct call_site *site)
{
    const struct key *key = &site->key;
    struct sample_record first = {.frame = stack_entries_add(key->stack),
                                  .is_copy = (uint8_t)key->is_copy,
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

static struct call_site *add_call_site(const struct key *key)
{
    struct call_site *site = malloc(sizeof *site);
    if (!site)
        return NULL;
    *site = (struct call_site){.key = *key};
    if (add_sample(site))
        HASH_ADD(hh, figures.sites, key, sizeof *key, site);
    if (site->hh.tbl) {
        stack_retain(key->stack);
        figures.site_counts[key->is_copy]++;
        return site;
    }
    free(site);
    return NULL;
}

static struct call_site *find_call_site(const struct key *key)
{
    struct call_site *site = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key has no padding
    HASH_FIND(hh, figures.sites, key, sizeof *key, site);
    return site;
}

/* No call site is added beyond the limit, so a free finds the one that its allocation had. */
static struct sample_record *sample_of(struct key key)
{
    struct call_site *site = find_call_site(&key);
    if (!site && figures.site_counts[key.is_copy] >= SAMPLE_LIMIT) {
        own_record()->is_crowded = true;
        key.stack = NULL;
        site = find_call_site(&key);
    }
    site = site ?: add_call_site(&key);
    if (!site)
        own_record()->incomplete = true;
    return site ? site->sample : NULL;
}

/* `sign` is 1 or -1. */
static void change(struct sample_record *sample, const struct block_info *block, ptrdiff_t sign)
{
    if (!sample_is_in_space(sample)) {
        sample->values[LEFT_BYTES] += (size_t)sign * block->size;
        sample->values[LEFT_BLOCKS] += (size_t)sign;
        return;
    }
    struct space_record *space = figures.spaces[space_of(block->memory)];
    uint64_t time = own_record()->duration;
    moments_change(&space->moments, sample, time, block->size, sign);
    struct levels levels = space->timeline.now;
    for (size_t kind = sample->kind; kind < ALL_KIND_COUNT; kind++)
        levels.of[kind] += (size_t)sign * block->size;
    timeline_add(&space->timeline, time, levels);
}

static void note_allocation(struct sample_record *sample, const struct event *event)
{
    sample->values[ALLOCATIONS]++;
    sample->values[ALLOCATED_BYTES] += event->block.size;
    sample->values[CALL_TIME] += event->nanoseconds;
    change(sample, &event->block, 1);
}

static void note_end(struct sample_record *sample, const struct event *event, uint64_t now)
{
    /* The host may have had no memory to count the block's allocation. */
    if (sample->values[LEFT_BLOCKS] == 0 || sample->values[LEFT_BYTES] < event->block.size)
        return;
    change(sample, &event->block, -1);
    if (event_is_free(event)) {
        sample->values[SHORT_LIVED] += now - event->block.birth < SHORT_LIFE;
        return;
    }
    struct loss *loss = event->type == LOST_BY_RESET ? &sample->reset : &sample->released;
    loss->bytes += event->block.size;
    loss->blocks++;
}

RARE void profile_note(const struct event *event)
{
    const struct block_info *block = &event->block;
    if (block->parent || event->type == SURVIVED)
        return;
    uint64_t now = event_is_allocation(event) ? block->birth : clock_nanoseconds();
    if (!begin_change(now - event->nanoseconds, now))
        return;
    struct sample_record *sample =
        sample_of((struct key){.stack = block->allocated, .memory = block->memory});
    if (sample && event_is_allocation(event))
        note_allocation(sample, event);
    else if (sample)
        note_end(sample, event, now);
}

void profile_note_copy(struct stack *stack, enum copy_direction direction, size_t size,
                       uint64_t nanoseconds)
{
    uint64_t now = clock_nanoseconds();
    if (!begin_change(now - nanoseconds, now))
        return;
    struct sample_record *sample =
        sample_of((struct key){.stack = stack, .direction = direction, .is_copy = true});
    if (!sample)
        return;
    sample->values[COPIES]++;
    sample->values[COPIED_BYTES] += size;
    sample->values[COPY_TIME] += nanoseconds;
}

/* Returns how many there are. `holders` may be NULL. */
static size_t list_holders(size_t space, struct holder *holders)
{
    size_t count = 0;
    for (const struct call_site *at = figures.sites; at; at = at->hh.next) {
        uint64_t bytes = at->sample->values[LEFT_BYTES];
        if (bytes == 0 || !sample_is_in_space(at->sample) || space_of(at->key.memory) != space)
            continue;
        if (holders)
            holders[count] = (struct holder){.sample = at->id, .bytes = bytes};
        count++;
    }
    return count;
}

void profile_note_failure(const struct stack *stack, struct memory memory, size_t size)
{
    uint64_t now = clock_nanoseconds();
    if (!begin_change(now, now))
        return;
    entry_id frame = stack_entries_add(stack);
    size_t count = list_holders(space_of(memory), NULL);
    struct failure_record *failure =
        own_record_draft(ENTRY_FAILURE, sizeof *failure + count * sizeof *failure->holders);
    if (!failure)
        return;
    failure->frame = frame;
    failure->kind = (uint16_t)memory.kind;
    failure->device = (uint16_t)memory.device;
    failure->time = own_record()->duration;
    failure->size = size;
    list_holders(space_of(memory), failure->holders);
    own_record_commit();
}

/* The driver's figure for a process leaves managed memory out. */
void profile_note_card(int device, size_t bytes)
{
    struct space_record *space = figures.spaces[device];
    if (!space)
        return;
    const struct levels *now = &space->timeline.now;
    size_t unexplained = size_less(bytes, now->of[ALL_KINDS] - bytes_of_kind(now, MEMORY_MANAGED));
    if (space->unexplained == UNKNOWN_BYTES || unexplained > space->unexplained)
        space->unexplained = unexplained;
}

struct space_record *profile_space(size_t number)
{
    return figures.spaces[number];
}

struct record *profile_so_far(void)
{
    if (!owner)
        return NULL;
    own_record()->duration = clock_nanoseconds() - figures.start;
    return own_record();
}

uint64_t profile_changes(void)
{
    return figures.changes;
}

bool profile_has_begun(void)
{
    return owner && owner == getpid();
}
