#include "report/caches/failures.h"

#include "base/child_reset.h"
#include "report/caches/holes.h"
#include "report/record/own_record.h"
#include "report/record/profile.h"
#include "report/record/samples.h"
#include "report/record/stack_entries.h"

#include <stdlib.h>
#include <string.h>

static struct {
    size_t count;
    const struct stack *places[FAILURE_LIMIT - 1];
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

static void describe_failure(struct failure_record *failure, size_t size,
                             const struct failed_request *request)
{
    *failure = (struct failure_record){.entry = {.type = ENTRY_FAILURE, .size = (uint32_t)size},
                                       .frame = stack_entries_add(request->stack),
                                       .kind = (uint16_t)request->memory.kind,
                                       .device = (uint16_t)request->memory.device,
                                       .time = own_record()->duration,
                                       .size = request->size};
    list_holders(space_of(request->memory), failure->holders);
}

static size_t size_of_post_mortem(const struct holes *holes)
{
    return sizeof(struct post_mortem_record) + holes->pinning_count * sizeof(struct pinning);
}

static void describe_post_mortem(struct post_mortem_record *post_mortem,
                                 const struct failed_request *request, const struct card_use *card,
                                 const struct holes *holes)
{
    *post_mortem = (struct post_mortem_record){
        .entry = {.type = ENTRY_POST_MORTEM, .size = (uint32_t)size_of_post_mortem(holes)},
        .framework = request->framework,
        .was_refused = request->was_refused,
        .card = *card,
        .largest_hole = holes->largest};
    for (size_t i = 0; i < holes->pinning_count; i++)
        post_mortem->pinnings[i] = holes->pinnings[i];
}

static bool commit(const struct entry *draft)
{
    void *entry = own_record_draft(draft->type, draft->size);
    if (entry)
        memcpy(entry, draft, draft->size);
    return entry && own_record_commit();
}

/* Takes over the two entries, which are one block. */
static void keep(const struct failed_request *request, struct entry *failure,
                 const struct entry *post_mortem)
{
    if (!failures_is_new(request->stack)) {
        own_record_set_trailer(failure, failure->size + post_mortem->size);
        return;
    }
    own_record_set_trailer(NULL, 0);
    failures.places[failures.count++] = stack_retain(request->stack);
    if (commit(failure))
        commit(post_mortem);
    free(failure);
}

void failures_note(const struct failed_request *request, const struct card_use *card,
                   bool finds_holes)
{
    uint64_t now = clock_nanoseconds();
    if (!profile_begin_change(now, now))
        return;
    size_t space = space_of(request->memory);
    struct holes holes = finds_holes ? holes_find(space) : (struct holes){.largest = UNKNOWN_BYTES};
    size_t size = sizeof(struct failure_record) + list_holders(space, NULL) * sizeof(struct holder);
    struct failure_record *failure = malloc(size + size_of_post_mortem(&holes));
    if (failure) {
        struct post_mortem_record *post_mortem = (void *)((char *)failure + size);
        describe_failure(failure, size, request);
        describe_post_mortem(post_mortem, request, card, &holes);
        keep(request, &failure->entry, &post_mortem->entry);
    } else {
        own_record()->incomplete = true;
    }
    free(holes.pinnings);
}
