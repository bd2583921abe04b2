#include "command/top/overview.h"

#include "base/hash.h"
#include "command/common/command.h"
#include "command/top/line_rows.h"
#include "command/top/matching.h"
#include "report/record/format.h"

#include <sys/param.h>

struct overview {
    struct table *table;
    const struct view *view;
    const struct holding *holdings;
};

/* Processes number their GPUs differently, so a number serves only where the UUID is not known. */
static uint64_t place_of(const struct holding *holding)
{
    return node_key(*holding->uuid.chars ? 0 : holding->space, holding->uuid.chars);
}

/* Of all the profiled processes on one GPU, or on the host. */
struct sums {
    uint64_t bytes, free_bytes;
    double rate, filling_rate;
};

static struct sums sums_in(const struct holding *holdings, uint64_t place)
{
    struct sums sums = {.free_bytes = UNKNOWN_BYTES};
    for (const struct holding *holding = holdings; holding; holding = holding->next) {
        if (place_of(holding) != place)
            continue;
        sums.bytes += holding->node->bytes;
        sums.rate += holding->node->rate;
        sums.filling_rate += holding->filling_rate;
        sums.free_bytes = MIN(sums.free_bytes, holding->free_bytes);
    }
    return sums;
}

static void add_heading(const struct overview *overview, uint64_t place, const char *title,
                        const struct card *card)
{
    struct sums sums = sums_in(overview->holdings, place);
    struct row row = {.key = place, .style = STRONG, .rate = sums.rate};
    sentence_append(&row.text, "%s", title);
    if (!card) {
        row.held = text_size(sums.bytes);
    } else if (card->total_bytes > 0) {
        row.held = text_size(card->used_bytes);
        sentence_append(&row.text, ", %s of %s",
                        text_percent(card->used_bytes, card->total_bytes).chars,
                        text_size(card->total_bytes).chars);
    }
    if (sums.filling_rate > 0 && sums.free_bytes != UNKNOWN_BYTES)
        sentence_append(&row.text, ", full in %s",
                        text_long_duration((double)sums.free_bytes / sums.filling_rate).chars);
    if (card && *card->model.chars)
        sentence_append(&row.text, ": %s", card->model.chars);
    table_add(overview->table, &row);
}

static void add_holding(const struct overview *overview, const struct holding *holding,
                        const struct card_user *user)
{
    const struct node *node = holding->node;
    struct row row = {
        .key = node->key, .depth = 1, .held = text_size(node->bytes), .rate = node->rate};
    sentence_append(&row.text, "%s", node->text);
    if (user && user->bytes != NVML_UNKNOWN_BYTES)
        sentence_append(&row.text, ", NVML %s", text_size(user->bytes).chars);
    sentence_append(&row.text, ", peak %s", text_size(holding->peak_bytes).chars);
    if (*holding->arguments.chars)
        sentence_append(&row.text, ": %s", holding->arguments.chars);
    table_add(overview->table, &row);
    if (*holding->failure.chars)
        table_add(overview->table, &(struct row){.key = node_key(node->key, "failure"),
                                                 .depth = 2,
                                                 .text = holding->failure});
    line_rows_add(overview->table, overview->view, node, 2);
}

/* The figure of a user that may have a row already stays out of the column, or it would count
 * twice. */
static void add_user(struct table *table, uint64_t place, const struct card_user *user,
                     bool is_in_doubt)
{
    struct text size =
        user->bytes == NVML_UNKNOWN_BYTES ? (struct text){.chars = "?"} : text_size(user->bytes);
    struct row row = {.key = hash_append(place, user->id), .depth = 1};
    if (!is_in_doubt)
        row.held = size;
    if (is_in_doubt)
        sentence_append(&row.text, "NVML's process %u (%s), perhaps profiled", user->id,
                        size.chars);
    else if (*user->name.chars)
        sentence_append(&row.text, "%s (process %u), by NVML", user->name.chars, user->id);
    else
        sentence_append(&row.text, "process %u, by NVML", user->id);
    table_add(table, &row);
}

static void add_card(const struct overview *overview, const struct card *card)
{
    uint64_t place = node_key(0, *card->uuid.chars ? card->uuid.chars : card->title.chars);
    struct matching matching = matching_find(card, overview->holdings);
    add_heading(overview, place, card->title.chars, card);
    for (const struct holding *holding = overview->holdings; holding; holding = holding->next)
        if (holding_is_on(holding, card))
            add_holding(overview, holding, matching_user_of(&matching, holding));
    for (size_t i = 0; i < card->users.count; i++) {
        const struct card_user *user = &card->users.items[i];
        if (!matching.holdings[i])
            add_user(overview->table, place, user, matching_is_in_doubt(&matching, user));
    }
    free(matching.holdings);
}

/* For a place that NVML does not describe. */
static struct text title_of(const struct holding *holding)
{
    struct text title = {.chars = "Host"};
    if (*holding->uuid.chars)
        snprintf(title.chars, sizeof title.chars, "GPU-%s", holding->uuid.chars);
    else if (holding->space != HOST_SPACE)
        snprintf(title.chars, sizeof title.chars, "GPU that its processes number %zu",
                 holding->space);
    return title;
}

static bool has_card(const struct holding *holding, const struct card *cards)
{
    while (cards && !holding_is_on(holding, cards))
        cards = cards->next;
    return cards != NULL;
}

/* A holding without a card whose title is the next after `title`, or NULL. "Host" comes last. */
static const struct holding *next_without_card(const struct holding *holdings,
                                               const struct card *cards, struct text title)
{
    const struct holding *next = NULL;
    for (const struct holding *at = holdings; at; at = at->next)
        if (!has_card(at, cards) && strcmp(title_of(at).chars, title.chars) > 0 &&
            (!next || strcmp(title_of(at).chars, title_of(next).chars) < 0))
            next = at;
    return next;
}

static void add_places_without_card(const struct overview *overview, const struct card *cards)
{
    struct text title = {.chars = ""};
    for (const struct holding *next = NULL;
         (next = next_without_card(overview->holdings, cards, title));) {
        title = title_of(next);
        add_heading(overview, place_of(next), title.chars, NULL);
        for (const struct holding *holding = overview->holdings; holding; holding = holding->next)
            if (place_of(holding) == place_of(next))
                add_holding(overview, holding, NULL);
    }
}

void overview_add(struct table *table, const struct view *view, struct holding **holdings,
                  const struct cards *cards)
{
    holdings_sort(holdings, view->order);
    struct overview overview = {.table = table, .view = view, .holdings = *holdings};
    const struct card *first = cards ? cards->first : NULL;
    for (const struct card *card = first; card; card = card->next)
        add_card(&overview, card);
    add_places_without_card(&overview, first);
}
