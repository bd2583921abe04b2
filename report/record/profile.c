#include "report/record/profile.h"

#include "base/child_reset.h"
#include "base/thread.h"
#include "config/launched.h"
#include "report/io/log.h"
#include "report/record/identity.h"
#include "report/record/own_record.h"
#include "report/record/samples.h"
#include "report/record/shared_record.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALL_KINDS = ALL_KIND_COUNT - 1 };

bool profile_is_recorded;

static struct figures {
    bool has_tried;
    uint64_t start, changes;
    unsigned states[FRAMEWORK_COUNT]; /* as the record has them */
} figures;
RESET_IN_CHILD(figures);

static _Atomic pid_t owner;
RESET_IN_CHILD(owner);

static _Atomic unsigned states[FRAMEWORK_COUNT];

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

RARE static void add_framework_entry(enum framework framework)
{
    figures.states[framework] = states[framework];
    struct framework_record *entry = own_record_draft(ENTRY_FRAMEWORK, sizeof *entry);
    if (!entry)
        return;
    entry->framework = framework;
    entry->state = figures.states[framework];
    own_record_commit();
}

bool profile_begin_change(uint64_t start, uint64_t now)
{
    if (!figures.has_tried)
        begin(start);
    if (!owner || !own_record())
        return false;
    figures.changes++;
    own_record()->duration = now - figures.start;
    for (enum framework framework = PYTORCH; framework < FRAMEWORK_COUNT; framework++)
        if (figures.states[framework] != states[framework])
            add_framework_entry(framework);
    return true;
}

static void note_allocation(const struct call_site *site, const struct event *event)
{
    uint64_t *values = site->sample->values;
    values[ALLOCATIONS]++;
    values[ALLOCATED_BYTES] += event->block.size;
    values[CALL_TIME] += event->nanoseconds;
    samples_change(site, event->block.size, 1);
}

static void note_end(const struct call_site *site, const struct event *event, uint64_t now)
{
    /* The host may have had no memory to count the block's allocation. */
    const uint64_t *values = site->sample->values;
    if (values[LEFT_BLOCKS] == 0 || values[LEFT_BYTES] < event->block.size)
        return;
    samples_change(site, event->block.size, -1);
    samples_count_end(site, event->type, event->block.size, now - event->block.birth);
}

RARE void profile_note(const struct event *event)
{
    const struct block_info *block = &event->block;
    if (block->parent)
        return;
    uint64_t now = event_is_allocation(event) ? block->birth : clock_nanoseconds();
    if (!profile_begin_change(now - event->nanoseconds, now))
        return;
    const struct call_site *site =
        samples_find((struct sample_key){.stack = block->allocated, .memory = block->memory});
    if (site && event_is_allocation(event))
        note_allocation(site, event);
    else if (site)
        note_end(site, event, now);
}

void profile_note_copy(struct stack *stack, enum copy_direction direction, size_t size,
                       uint64_t nanoseconds)
{
    uint64_t now = clock_nanoseconds();
    if (!profile_begin_change(now - nanoseconds, now))
        return;
    const struct call_site *site = samples_find(
        (struct sample_key){.stack = stack, .direction = direction, .type = SAMPLE_COPIES});
    if (!site)
        return;
    site->sample->values[COPIES]++;
    site->sample->values[COPIED_BYTES] += size;
    site->sample->values[COPY_TIME] += nanoseconds;
}

void profile_note_framework(enum framework framework, unsigned bits)
{
    states[framework] |= bits;
}

unsigned profile_framework_state(enum framework framework)
{
    return states[framework];
}

/* The driver's figure for a process leaves managed memory out. */
void profile_note_card(int device, size_t bytes)
{
    struct space_record *space = samples_space((size_t)device);
    if (!space)
        return;
    const struct levels *now = &space->timeline.now;
    size_t unexplained = size_less(bytes, now->of[ALL_KINDS] - bytes_of_kind(now, MEMORY_MANAGED));
    if (space->unexplained == UNKNOWN_BYTES || unexplained > space->unexplained)
        space->unexplained = unexplained;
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

bool profile_is_open(void)
{
    return owner != 0;
}

bool profile_has_begun(void)
{
    return owner && owner == getpid();
}
