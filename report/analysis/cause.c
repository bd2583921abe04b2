#include "report/analysis/cause.h"

#include "config/parse.h"

#include <string.h>
#include <sys/param.h>

/* What a request may need beyond its size: a framework's rounding, and the driver's own tables. */
#define MARGIN ((uint64_t)64 << 20)

/* What a context is taken to use, where NVML does not say. */
#define USUAL_CONTEXT ((uint64_t)512 << 20)

/* More blocks from one stack than a program keeps by design; and than a network has layers. */
enum { MANY_BLOCKS = 16, MORE_THAN_LAYERS = 256 };

/* The functions of libraries that make a model or an optimiser's state, and rise as a leak does. */
#define BUILDERS "__init__|_apply|_init_group|from_pretrained|load|load_file|load_state_dict"

struct leak {
    const struct line *line;
    uint64_t bytes;
    struct rise rise; /* none if it was too quick to see */
};

struct rise cause_rise_of(const struct shortage *shortage, const struct lines *lines,
                          const struct line *line)
{
    const struct space *space = lines->profile->spaces[space_of(shortage->failure->memory)];
    if (!space) /* a damaged record can name holders in another space than the failure's */
        return (struct rise){0};
    return growth_until(space, line, shortage->failure->time, line->weight);
}

/* From Python 3.11 on, a method's name starts with that of its class. */
static const char *without_class(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool builds_a_model(const struct resolved_stack *stack)
{
    for (size_t i = 0; i < stack->count && !location_is_in(stack->levels[i].location, ""); i++) {
        const struct cached_location *location = stack->levels[i].location;
        if (frame_is_python(&location->frame) &&
            parse_word(without_class(location->name), BUILDERS) >= 0)
            return true;
    }
    return false;
}

static bool may_be_in_a_layer(const struct resolved_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (frame_is_python(&stack->levels[i].location->frame) &&
            location_is_in(stack->levels[i].location, framework_name(PYTORCH)))
            return true;
    return false;
}

static struct leak find_rising(const struct shortage *shortage, const struct lines *lines)
{
    struct leak leak = {0};
    for (const struct line *line = lines->first; line && line->weight > 0; line = line->next) {
        struct rise rise = cause_rise_of(shortage, lines, line);
        if (rise.rate <= 0 || builds_a_model(&shortage->stacks[line->heaviest]))
            continue;
        double gain = rise.rate * (double)shortage->failure->time / SECOND;
        leak.bytes += gain < (double)line->weight ? (uint64_t)gain : line->weight;
        if (rise.rate > leak.rise.rate)
            leak = (struct leak){.line = line, .bytes = leak.bytes, .rise = rise};
    }
    return leak;
}

static bool holds_many_blocks(const struct shortage *shortage, const struct profile *profile,
                              size_t number)
{
    const uint64_t *values = profile->samples[number].values;
    const struct resolved_stack *stack = &shortage->stacks[number];
    uint64_t usual_size = values[ALLOCATIONS] ? values[ALLOCATED_BYTES] / values[ALLOCATIONS] : 0;
    uint64_t blocks = usual_size ? shortage->failure->held[number] / usual_size : 0;
    return blocks >= MANY_BLOCKS && (blocks >= MORE_THAN_LAYERS || !may_be_in_a_layer(stack)) &&
           !builds_a_model(stack);
}

/* A loop can fill a card too quickly for its rise to be seen, as at the end of a long run. */
static struct leak find_quick(const struct shortage *shortage, const struct lines *lines)
{
    struct leak leak = {.line = lines->first};
    for (size_t i = 0; leak.line && i < lines->profile->allocation_count; i++)
        if (line_has_sample(lines, leak.line, i) && holds_many_blocks(shortage, lines->profile, i))
            leak.bytes += shortage->failure->held[i];
    return leak.bytes > shortage->live / 2 ? leak : (struct leak){0};
}

/* The card had the memory. A framework at its limit does not even ask the driver. */
static bool is_at_own_limit(const struct shortage *shortage)
{
    const struct failure *failure = shortage->failure;
    if (!failure->post_mortem || !shortage->has_card)
        return failure->post_mortem && !failure->post_mortem->was_refused;
    uint64_t spare = failure->post_mortem->was_refused ? MARGIN + shortage->total / 100 : 0;
    return size_less(shortage->free, spare) >= failure->size;
}

static struct sentence blame_leak(const struct leak *leak)
{
    struct sentence text = {.chars = ""};
    sentence_append(&text, "a leak at %.250s, which ", line_text_with_caller(leak->line).chars);
    if (leak->rise.rate > 0)
        sentence_append(&text, "kept rising to %s", text_size(leak->line->weight).chars);
    else
        sentence_append(&text, "has kept block after block, %s in all",
                        text_size(leak->bytes).chars);
    return text;
}

static enum framework owner_of_largest_cache(const struct shortage *shortage)
{
    enum framework owner = NO_FRAMEWORK;
    for (enum framework other = PYTORCH; other < FRAMEWORK_COUNT; other++)
        owner = shortage->cached_by[other] > shortage->cached_by[owner] ? other : owner;
    return owner;
}

/* A framework empties its cache for its own requests, but not for NCCL's or another framework's. */
static struct sentence blame_cache(const struct shortage *shortage)
{
    enum framework owner = owner_of_largest_cache(shortage);
    struct sentence text = {.chars = ""};
    if (owner && owner != shortage->asker)
        sentence_append(&text, "%s's cache, as it keeps %s unused that this request cannot have",
                        framework_name(owner), text_size(shortage->cached_by[owner]).chars);
    else
        sentence_append(&text, "fragmentation, as %s is cached but none of it can serve %s",
                        text_size(shortage->cached).chars,
                        text_size(shortage->failure->size).chars);
    return text;
}

static struct sentence blame_neighbour(const struct shortage *shortage, uint64_t bytes)
{
    struct sentence text = {.chars = ""};
    sentence_append(&text, "a neighbour, as other processes hold %s%s of the card's %s",
                    shortage->is_divided ? "" : "about ", text_size(bytes).chars,
                    text_size(shortage->total).chars);
    return text;
}

static struct sentence blame_limit(const struct shortage *shortage)
{
    struct sentence text = {.chars = "the process's own limit"};
    if (shortage->failure->post_mortem->was_refused)
        sentence_append(&text, ", such as MPS or `ulimit -v` sets, as the driver refused");
    else
        sentence_append(&text, ", as %s did not ask the driver",
                        shortage->framework ? framework_name(shortage->framework) : "it");
    if (shortage->has_card)
        sentence_append(&text, " although %s was free", text_size(shortage->free).chars);
    return text;
}

static struct sentence blame_size(const struct shortage *shortage)
{
    struct sentence text = {.chars = ""};
    sentence_append(&text, "a %s too large, as %s is live, and that leaves %s for a request of %s",
                    shortage->framework ? "model" : "problem", text_size(shortage->live).chars,
                    text_size(shortage->free).chars, text_size(shortage->failure->size).chars);
    return text;
}

/* 0 unless the bytes would have served the request, and are a tenth of the whole or more. */
static uint64_t if_decisive(uint64_t bytes, uint64_t missing, uint64_t whole)
{
    return bytes >= missing && bytes >= whole / 10 ? bytes : 0;
}

static struct sentence blame(const struct shortage *shortage, const struct lines *lines)
{
    bool is_limited = is_at_own_limit(shortage);
    uint64_t size = shortage->failure->size;
    uint64_t missing = is_limited ? size : size_less(size, shortage->free);
    uint64_t held = shortage->live + shortage->cached;
    uint64_t others = size_less(shortage->neighbours, shortage->is_divided ? 0 : USUAL_CONTEXT);
    uint64_t neighbours = is_limited ? 0 : if_decisive(others, missing, shortage->total);
    uint64_t cached = if_decisive(shortage->cached, missing, held);
    struct leak leak = find_rising(shortage, lines);
    if (leak.line && leak.bytes >= missing &&
        leak.bytes >= MIN(held / 4, MAX(neighbours, cached)) && leak.bytes >= held / 50)
        return blame_leak(&leak);
    if (cached > 0 || neighbours > 0)
        return cached > neighbours ? blame_cache(shortage) : blame_neighbour(shortage, others);
    if (is_limited)
        return blame_limit(shortage);
    leak = find_quick(shortage, lines);
    if (leak.line && leak.bytes >= missing)
        return blame_leak(&leak);
    return shortage->has_card ? blame_size(shortage) : (struct sentence){.chars = ""};
}

struct sentence cause_of(const struct shortage *shortage, const struct lines *lines)
{
    struct sentence reason = blame(shortage, lines);
    struct sentence text = {.chars = ""};
    if (*reason.chars)
        sentence_append(&text, "Likeliest cause: %s.", reason.chars);
    return text;
}
