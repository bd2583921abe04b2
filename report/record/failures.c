#include "report/record/failures.h"

#include "base/child_reset.h"
#include "report/record/holes.h"
#include "report/record/own_record.h"
#include "report/record/profile.h"
#include "report/record/samples.h"
#include "report/record/stack_entries.h"

#include <stdlib.h>
#include <string.h>

/* A failure's two entries. */
struct drafts {
    struct failure_record *failure;
    struct post_mortem_record *post_mortem;
};

static struct {
    size_t count;
    const struct stack *places[FAILURE_LIMIT - 1];
    struct drafts latest; /* unless it is in the record */
} failures;
RESET_IN_CHILD(failures);

bool failures_is_new(const struct stack *stack)
{
    for (size_t i = 0; i < failures.count; i++)
        if (failures.places[i] == stack)
            return false;
    return failures.count < FAILURE_LIMIT - 1;
}

/* Returns how many there are. `holders` may be NULL. */
static size_t list_holders(size_t space, struct holder *holders)
{
    size_t count = 0;
    for (const struct call_site *at = samples_after(NULL); at; at = samples_after(at)) {
        uint64_t bytes = at->sample->values[LEFT_BYTES];
        if (bytes == 0 || !sample_is_in_space(at->sample) || space_of(at->key.memory) != space)
            continue;
        if (holders)
            holders[count] = (struct holder){.sample = at->id, .bytes = bytes};
        count++;
    }
    return count;
}

static struct failure_record *draft_failure(const struct failed_request *request)
{
    size_t space = space_of(request->memory);
    size_t size = sizeof(struct failure_record) + list_holders(space, NULL) * sizeof(struct holder);
    struct failure_record *failure = malloc(size);
    if (!failure)
        return NULL;
    *failure = (struct failure_record){.entry = {.type = ENTRY_FAILURE, .size = (uint32_t)size},
                                       .frame = stack_entries_add(request->stack),
                                       .kind = (uint16_t)request->memory.kind,
                                       .device = (uint16_t)request->memory.device,
                                       .time = own_record()->duration,
                                       .size = request->size};
    list_holders(space, failure->holders);
    return failure;
}

static struct post_mortem_record *draft_post_mortem(const struct failed_request *request,
                                                    const struct card_use *card)
{
    struct holes holes = holes_find(space_of(request->memory));
    size_t size = sizeof(struct post_mortem_record) + holes.pinning_count * sizeof(struct pinning);
    struct post_mortem_record *draft = malloc(size);
    if (draft)
        *draft = (struct post_mortem_record){
            .entry = {.type = ENTRY_POST_MORTEM, .size = (uint32_t)size},
            .framework = request->framework,
            .was_refused = request->was_refused,
            .card = *card,
            .largest_hole = holes.largest};
    for (size_t i = 0; draft && i < holes.pinning_count; i++)
        draft->pinnings[i] = holes.pinnings[i];
    free(holes.pinnings);
    return draft;
}

static bool commit(const struct entry *draft)
{
    void *entry = own_record_draft(draft->type, draft->size);
    if (entry)
        memcpy(entry, draft, draft->size);
    return entry && own_record_commit();
}

static void forget_latest(void)
{
    free(failures.latest.failure);
    free(failures.latest.post_mortem);
    failures.latest = (struct drafts){0};
}

void failures_note(const struct failed_request *request, const struct card_use *card)
{
    uint64_t now = clock_nanoseconds();
    if (!profile_begin_change(now, now))
        return;
    forget_latest();
    struct drafts drafts = {.failure = draft_failure(request),
                            .post_mortem = draft_post_mortem(request, card)};
    failures.latest = drafts;
    if (!drafts.failure || !drafts.post_mortem) {
        own_record()->incomplete = true;
        forget_latest();
    } else if (failures_is_new(request->stack) && commit(&drafts.failure->entry)) {
        failures.places[failures.count++] = stack_retain(request->stack);
        commit(&drafts.post_mortem->entry);
        forget_latest();
    }
}

static void append(struct record *copy, const struct entry *entry)
{
    memcpy((char *)copy + copy->length, entry, entry->size);
    copy->length += entry->size;
}

struct record *failures_copy_record(const struct record *record)
{
    const struct drafts *latest = &failures.latest;
    size_t more =
        latest->failure ? latest->failure->entry.size + latest->post_mortem->entry.size : 0;
    struct record *copy = malloc(record->length + more);
    if (!copy)
        return NULL;
    memcpy(copy, record, record->length);
    if (more > 0 && record->length + more <= RECORD_LIMIT) {
        append(copy, &latest->failure->entry);
        append(copy, &latest->post_mortem->entry);
    }
    return copy;
}
