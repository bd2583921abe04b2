#include "command/outputs/run_counts.h"

struct entry *census_find(const struct census *census, uint64_t key)
{
    struct entry *entry = NULL;
    HASH_FIND(hh, census->entries, &key, sizeof key, entry);
    return entry;
}

struct entry *census_find_steady(const struct census *census, uint64_t key)
{
    struct entry *entry = census_find(census, key);
    return entry && !entry->varies ? entry : NULL;
}

struct entry *census_add(struct census *census, uint64_t key, uint64_t amount)
{
    struct entry *entry = census_find(census, key);
    if (!entry && census->rounds == 0) {
        entry = must(calloc(1, sizeof *entry));
        entry->key = key;
        HASH_ADD(hh, census->entries, key, sizeof key, entry);
    }
    if (entry)
        entry->amount_now += amount;
    return entry;
}

void census_end_round(struct census *census)
{
    for (struct entry *entry = census->entries; entry; entry = entry->hh.next) {
        if (census->rounds == 0)
            entry->amount = entry->amount_now;
        entry->varies |= entry->amount_now != entry->amount;
        entry->was_absent |= entry->amount_now == 0;
        entry->amount_now = 0;
    }
    census->rounds++;
}

void census_free(struct census *census)
{
    struct entry *entry = census->entries;
    HASH_CLEAR(hh, census->entries);
    for (struct entry *next = NULL; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}
