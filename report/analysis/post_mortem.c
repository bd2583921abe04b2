#include "report/analysis/post_mortem.h"

#include "report/analysis/cause.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { RISING_ROWS = 2, PINNING_ROWS = 3, LIBRARY_ROWS = 3 };

_Static_assert(RISING_ROWS + 1 + PINNING_ROWS + 1 + LIBRARY_ROWS + 4 + 1 <= FACT_LIMIT, "all fit");

static struct sentence *add_heading(struct post_mortem *post_mortem)
{
    return &post_mortem->facts[post_mortem->count++].text;
}

static struct sentence *add_row(struct post_mortem *post_mortem, uint64_t bytes)
{
    post_mortem->facts[post_mortem->count] = (struct fact){.is_row = true, .bytes = bytes};
    return add_heading(post_mortem);
}

static void add_rising(struct post_mortem *post_mortem, const struct lines *lines)
{
    size_t rows = 0;
    for (const struct line *at = lines->first; at && at->weight && rows < RISING_ROWS;
         at = at->next) {
        struct rise rise = cause_rise_of(&post_mortem->shortage, lines, at);
        if (rise.rate <= 0)
            continue;
        sentence_append(add_heading(post_mortem), "Rising until then: %.350s, by %s",
                        line_text_with_caller(at).chars, text_rate(rise.rate).chars);
        rows++;
    }
}

static const struct line *innermost_line(const struct lines *lines, uint64_t sample)
{
    const struct line *line = sample < lines->profile->count ? lines->of_sample[sample] : NULL;
    while (line && line->callee)
        line = line->callee;
    return line;
}

static struct pinning pinning_of(const struct post_mortem_record *entry, const struct lines *lines,
                                 const struct line *line)
{
    struct pinning sum = {0};
    for (size_t i = 0; i < post_mortem_pinning_count(entry); i++) {
        if (innermost_line(lines, entry->pinnings[i].sample) != line)
            continue;
        sum.bytes += entry->pinnings[i].bytes;
        sum.unused += entry->pinnings[i].unused;
    }
    return sum;
}

static bool is_among(const struct line *line, const struct line *const *others, size_t count)
{
    while (count > 0 && others[count - 1] != line)
        count--;
    return count > 0;
}

static void add_pinnings(struct post_mortem *post_mortem, const struct lines *lines)
{
    const struct post_mortem_record *entry = post_mortem->shortage.failure->post_mortem;
    const struct line *shown[PINNING_ROWS] = {0};
    for (size_t row = 0; row < PINNING_ROWS; row++) {
        struct pinning most = {.unused = post_mortem->shortage.cached / 50};
        for (const struct line *at = lines->first; at && at->weight > 0; at = at->next) {
            struct pinning pinning = pinning_of(entry, lines, at);
            if (pinning.unused <= most.unused || is_among(at, shown, row))
                continue;
            most = pinning;
            shown[row] = at;
        }
        if (!shown[row])
            return;
        sentence_append(add_row(post_mortem, most.unused), "is kept by %s of tensors from %.350s",
                        text_size(most.bytes).chars, line_text_with_caller(shown[row]).chars);
    }
}

static void add_cache(struct post_mortem *post_mortem, const struct lines *lines)
{
    const struct shortage *shortage = &post_mortem->shortage;
    const struct post_mortem_record *entry = shortage->failure->post_mortem;
    /* A framework that is no longer followed has its cache among the live lines. */
    bool is_seen = entry && entry->framework != NO_FRAMEWORK &&
                   framework_is_followed(lines->profile->framework_states[shortage->asker]);
    if (!entry || (shortage->cached == 0 && !is_seen))
        return;
    struct sentence *heading = add_heading(post_mortem);
    sentence_append(heading, "Cached and unused: %s",
                    shortage->cached ? text_size(shortage->cached).chars : "none");
    if (entry->largest_hole == 0 || entry->largest_hole == UNKNOWN_BYTES)
        return;
    sentence_append(heading, ", with %s in its largest hole", text_size(entry->largest_hole).chars);
    add_pinnings(post_mortem, lines);
}

struct library_bytes {
    const char *name;
    uint64_t bytes;
};

static int compare_most_first(const void *first, const void *second)
{
    const struct library_bytes *a = first;
    const struct library_bytes *b = second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static uint64_t rest_of_card(const struct shortage *shortage)
{
    return shortage->outside + shortage->padding + shortage->context + shortage->neighbours;
}

/* A smaller part would not show in its heading's figure. */
static bool deserves_row(const struct shortage *shortage, uint64_t bytes)
{
    return bytes > MIN(rest_of_card(shortage) / 10000, (uint64_t)1 << 20);
}

static void add_libraries(struct post_mortem *post_mortem, const struct profile *profile)
{
    enum { LIBRARY_LIMIT = 32 };
    const struct shortage *shortage = &post_mortem->shortage;
    struct library_bytes sums[LIBRARY_LIMIT + 1] = {0};
    for (size_t i = 0; i < profile->allocation_count; i++) {
        if (shortage->failure->held[i] == 0 || !shortage_is_outside(shortage, profile, i))
            continue;
        const char *name = line_library_of_stack(&shortage->stacks[i]);
        struct library_bytes *sum = sums;
        while (sum < sums + LIBRARY_LIMIT && sum->name && strcmp(sum->name, name) != 0)
            sum++;
        *sum =
            (struct library_bytes){.name = name, .bytes = sum->bytes + shortage->failure->held[i]};
    }
    qsort(sums, LIBRARY_LIMIT, sizeof *sums, compare_most_first);
    uint64_t rest = shortage->outside;
    for (size_t i = 0; i < LIBRARY_ROWS && deserves_row(shortage, sums[i].bytes);
         rest -= sums[i++].bytes)
        sentence_append(add_row(post_mortem, sums[i].bytes), "%s", sums[i].name);
    if (deserves_row(shortage, rest))
        sentence_append(add_row(post_mortem, rest), "other libraries");
}

static void add_neighbours(struct post_mortem *post_mortem, const struct card_use *card)
{
    const struct shortage *shortage = &post_mortem->shortage;
    struct sentence *text = add_row(post_mortem, shortage->neighbours);
    if (!shortage->is_divided)
        sentence_append(text, "the context, the modules and any other processes together");
    else if (card->neighbour_count == 0)
        sentence_append(text, "the driver, and any processes that NVML does not list");
    else if (card->neighbour_count == 1)
        sentence_append(text, "another process");
    else
        sentence_append(text, "%" PRIu32 " other processes", card->neighbour_count);
    if (shortage->is_divided && card->largest_neighbour)
        sentence_append(text,
                        card->neighbour_count > 1 ? ", the largest with the ID %" PRIu32
                                                  : ", with the ID %" PRIu32,
                        card->largest_neighbour);
}

static void add_rest_of_card(struct post_mortem *post_mortem, const struct profile *profile)
{
    const struct shortage *shortage = &post_mortem->shortage;
    const struct post_mortem_record *entry = shortage->failure->post_mortem;
    uint64_t bytes = rest_of_card(shortage);
    if (bytes > 0 && shortage->framework)
        sentence_append(add_heading(post_mortem), "Outside %s: %s",
                        framework_name(shortage->framework), text_size(bytes).chars);
    else if (bytes > 0)
        sentence_append(add_heading(post_mortem), "Also on the card: %s", text_size(bytes).chars);
    add_libraries(post_mortem, profile);
    if (deserves_row(shortage, shortage->padding))
        sentence_append(add_row(post_mortem, shortage->padding),
                        "the rounding of blocks, and other unused parts of gpupool's segments");
    if (shortage->context > 0)
        sentence_append(add_row(post_mortem, shortage->context), "the context and the modules");
    if (shortage->neighbours > 0)
        add_neighbours(post_mortem, &entry->card);
    if (shortage->has_card)
        sentence_append(add_heading(post_mortem), "Free: %s of %s", text_size(shortage->free).chars,
                        text_size(shortage->total).chars);
}

void post_mortem_make(struct post_mortem *post_mortem, struct lines *lines,
                      const struct resolved_stack *stacks, const struct failure *failure)
{
    *post_mortem = (struct post_mortem){.shortage = shortage_of(lines->profile, stacks, failure)};
    shortage_weigh(&post_mortem->shortage, lines);
    add_rising(post_mortem, lines);
    add_cache(post_mortem, lines);
    add_rest_of_card(post_mortem, lines->profile);
    post_mortem->cause = cause_of(&post_mortem->shortage, lines);
}
