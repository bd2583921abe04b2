/* Which of the processes that NVML lists on a card are the profiled ones. */
#pragma once

#include "command/top/cards.h"
#include "command/top/holdings.h"

#include <string.h>

struct matching {
    const struct card_users *users;
    const struct holding **holdings; /* of each user, or NULL; for the caller to free */
    const struct holding *all;
    size_t unmatched; /* profiled processes that no user is known to be */
};

static inline bool holding_is_on(const struct holding *holding, const struct card *card)
{
    return *card->uuid.chars && strcmp(holding->uuid.chars, card->uuid.chars) == 0;
}

struct matching matching_find(const struct card *card, const struct holding *holdings);

/* NULL if no user is known to be that process. */
const struct card_user *matching_user_of(const struct matching *matching,
                                         const struct holding *holding);

/* Whether a user without a holding may yet be one of the profiled processes. */
bool matching_is_in_doubt(const struct matching *matching, const struct card_user *user);
