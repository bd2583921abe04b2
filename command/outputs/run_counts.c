#include "command/outputs/run_counts.h"

#include "base/hash_table.h"

struct run_count *run_counts_find(const struct run_counts *counts, uint64_t key)
{
    struct run_count *entry = NULL;
    HASH_FIND(hh, counts->entries, &key, sizeof key, entry);
    return entry;
}

struct run_count *run_counts_find_steady(const struct run_counts *counts, uint64_t key)
{
    struct run_count *entry = run_counts_find(counts, key);
    return entry && !entry->varies ? entry : NULL;
}

struct run_count *run_counts_add(struct run_counts *counts, uint64_t key, uint64_t amount)
{
    struct run_count *entry = run_counts_find(counts, key);
    if (!entry && counts->rounds == 0) {
        entry = must(calloc(1, sizeof *entry));
        entry->key = key;
        HASH_ADD(hh, counts->entries, key, sizeof key, entry);
    }
    if (entry)
        entry->amount_now += amount;
    return entry;
}

void run_counts_end_round(struct run_counts *counts)
{
    for (struct run_count *entry = counts->entries; entry; entry = entry->hh.next) {
        if (counts->rounds == 0)
            entry->amount = entry->amount_now;
        entry->varies |= entry->amount_now != entry->amount;
        entry->was_absent |= entry->amount_now == 0;
        entry->amount_now = 0;
    }
    counts->rounds++;
}

void run_counts_free(struct run_counts *counts)
{
    HASH_FREE_ALL(counts->entries);
}
