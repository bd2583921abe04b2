#include "command/top/matching.h"

#include "command/common/command.h"
#include "report/record/format.h"

static bool has_id_of(const struct card_user *user, const struct holding *holding)
{
    return user->id == holding->id || user->inner_id == holding->id;
}

/* A user that has a name has an ID that can be compared with those of the records. */
static bool may_have_other_id(const struct card_user *user)
{
    return user->computes && !*user->name.chars;
}

static bool match_by_id(struct matching *matching, const struct holding *holding)
{
    for (size_t i = 0; i < matching->users->count; i++) {
        const struct card_user *user = &matching->users->items[i];
        if (!matching->holdings[i] && has_id_of(user, holding)) {
            matching->holdings[i] = holding;
            return true;
        }
    }
    return false;
}

/* A process that has memory on a card must be the card's lone user, whatever ID NVML gives that. */
static void match_lone_user(struct matching *matching, const struct holding *holding)
{
    for (size_t i = 0; i < matching->users->count; i++) {
        const struct card_user *user = &matching->users->items[i];
        if (user->is_lone && !matching->holdings[i] && may_have_other_id(user)) {
            matching->holdings[i] = holding;
            matching->unmatched--;
        }
    }
}

struct matching matching_find(const struct card *card, const struct holding *holdings)
{
    struct matching matching = {.users = &card->users,
                                .all = holdings,
                                .holdings =
                                    must(calloc(card->users.count + 1, sizeof(struct holding *)))};
    const struct holding *unmatched = NULL;
    for (const struct holding *holding = holdings; holding; holding = holding->next) {
        if (holding_is_on(holding, card) && !match_by_id(&matching, holding)) {
            unmatched = holding;
            matching.unmatched++;
        }
    }
    if (unmatched && matching.unmatched == 1 && unmatched->node->bytes > 0)
        match_lone_user(&matching, unmatched);
    return matching;
}

const struct card_user *matching_user_of(const struct matching *matching,
                                         const struct holding *holding)
{
    for (size_t i = 0; i < matching->users->count; i++)
        if (matching->holdings[i] == holding)
            return &matching->users->items[i];
    return NULL;
}

/* A record gets its GPU's UUID some time after the first allocation, and has no card until then. */
bool matching_is_in_doubt(const struct matching *matching, const struct card_user *user)
{
    for (const struct holding *holding = matching->all; holding; holding = holding->next)
        if (!*holding->uuid.chars && holding->space != HOST_SPACE && has_id_of(user, holding))
            return true;
    return matching->unmatched > 0 && may_have_other_id(user);
}
