#include "report/analysis/shortage.h"

static enum framework asker_of(const struct profile *profile, const struct resolved_stack *stacks,
                               const struct failure *failure)
{
    if (failure->post_mortem && failure->post_mortem->framework - 1 < FRAMEWORK_COUNT - 1)
        return failure->post_mortem->framework;
    size_t own = profile->count + (size_t)(failure - profile->failures);
    return framework_named(line_library_of_stack(&stacks[own]));
}

/* The framework of the first tensors that were live at the failure, if any. */
static enum framework owner_of_tensors(const struct profile *profile,
                                       const struct resolved_stack *stacks,
                                       const struct failure *failure)
{
    enum framework framework = NO_FRAMEWORK;
    for (size_t i = 0; !framework && i < profile->allocation_count; i++)
        if (profile->samples[i].type == SAMPLE_TENSORS && failure->held[i] > 0)
            framework = framework_named(line_library_of_stack(&stacks[i]));
    return framework;
}

/* The program's own blocks have its lines, and stay in the list of those. */
bool shortage_is_outside(const struct shortage *shortage, const struct profile *profile,
                         size_t sample)
{
    const char *library = line_library_of_stack(&shortage->stacks[sample]);
    return shortage->framework && profile->samples[sample].type == SAMPLE_BLOCKS && *library &&
           !framework_named(library);
}

/* The stack of a cache is one made-up frame, whose name has the framework's in it. */
static enum framework owner_of_cache(const struct resolved_stack *stack)
{
    for (enum framework owner = PYTORCH; stack->count > 0 && owner < FRAMEWORK_COUNT; owner++)
        if (strstr(stack->levels->location->name, framework_name(owner)))
            return owner;
    return NO_FRAMEWORK;
}

static void add_cache(struct shortage *shortage, size_t sample)
{
    uint64_t bytes = shortage->failure->held[sample];
    shortage->cached += bytes;
    shortage->cached_by[owner_of_cache(&shortage->stacks[sample])] += bytes;
}

/* Returns the bytes that are on the card for certain, which managed memory need not be. */
static uint64_t add_up_samples(struct shortage *shortage, const struct profile *profile)
{
    uint64_t resident = 0;
    for (size_t i = 0; i < profile->allocation_count; i++) {
        const struct sample *sample = &profile->samples[i];
        uint64_t bytes = shortage->failure->held[i];
        if (sample->type == SAMPLE_CACHE)
            add_cache(shortage, i);
        else if (bytes > 0 && shortage_is_outside(shortage, profile, i))
            shortage->outside += bytes;
        else
            shortage->live += bytes;
        resident += kinds[sample->memory.kind].is_paged ? 0 : bytes;
    }
    return resident;
}

/* A cache is as good as free, but gpupool has emptied its own before it passes a refusal on. */
static uint64_t padding_at(const struct failure *failure)
{
    const struct post_mortem_record *entry = failure->post_mortem;
    bool is_emptied = entry->was_refused && !kinds[failure->memory.kind].is_kept_by_driver;
    return is_emptied ? entry->card.pool_cache : 0;
}

static void divide_card(struct shortage *shortage, const struct card_use *card, uint64_t resident)
{
    shortage->has_card = card->total != UNKNOWN_BYTES && card->free != UNKNOWN_BYTES;
    shortage->is_divided = card->own != UNKNOWN_BYTES;
    if (shortage->is_divided)
        shortage->context = size_less(card->own, resident + card->pool_cache);
    if (!shortage->has_card)
        return;
    shortage->total = card->total;
    shortage->padding = padding_at(shortage->failure);
    shortage->free = card->free + card->pool_cache - shortage->padding;
    shortage->neighbours =
        size_less(card->total, card->free + card->pool_cache + resident + shortage->context);
}

struct shortage shortage_of(const struct profile *profile, const struct resolved_stack *stacks,
                            const struct failure *failure)
{
    enum framework asker = asker_of(profile, stacks, failure);
    struct shortage shortage = {.failure = failure,
                                .stacks = stacks,
                                .asker = asker,
                                .framework = asker ?: owner_of_tensors(profile, stacks, failure)};
    uint64_t resident = add_up_samples(&shortage, profile);
    if (failure->post_mortem)
        divide_card(&shortage, &failure->post_mortem->card, resident);
    return shortage;
}

static uint64_t live_bytes(const struct profile *profile, size_t sample, const void *data)
{
    const struct shortage *shortage = data;
    uint64_t bytes = shortage->failure->held[sample];
    return bytes > 0 && profile->samples[sample].type != SAMPLE_CACHE &&
                   !shortage_is_outside(shortage, profile, sample)
               ? bytes
               : 0;
}

void shortage_weigh(const struct shortage *shortage, struct lines *lines)
{
    lines_weigh(lines, live_bytes, shortage);
}
