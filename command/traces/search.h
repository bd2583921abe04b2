/* The search for settings: which to try on a trace, and which of them to choose. */
#pragma once

#include "command/traces/replayer.h"

/* A family says what a candidate's size is: nothing, the cache limit, or an arena's size. */
enum family { GIVEN, WHOLE, SPLIT, ARENA, FAMILY_COUNT };

enum { CANDIDATE_LIMIT = 40 };

struct candidate {
    enum family family;
    size_t size;
    uint64_t driver_calls, nanoseconds; /* over all GPUs; the time is an estimate */
    size_t peak;                        /* on the fullest */
};

/* For a tunable kind of memory and those that it bounds, which do not affect the others. */
struct search {
    enum memory_kind kind;
    uint64_t calls, duration; /* the latter of the whole trace, or 0 if it has no times */
    size_t peak_stock, capacity, budget;
    size_t own_peak; /* of that kind alone, which is what an arena serves */
    bool capacity_is_assumed;
    size_t count, replayed;
    struct candidate candidates[CANDIDATE_LIMIT]; /* the first is the given one */
};

/* A stage adds candidates for the caller to replay. Widening and narrowing need earlier results. */
void search_begin(struct search *search, enum memory_kind kind);
void search_widen(struct search *search);
void search_narrow(struct search *search);

/* Puts a candidate into settings that are otherwise the given ones. */
void search_apply(const struct search *search, const struct candidate *candidate,
                  struct options *options);

/* Whether a candidate gives up IPC, as a split does, where the given settings keep it. */
bool search_trades(const struct search *search, const struct candidate *candidate);

/* Whether no other candidate is as good in time, in memory and in what it trades. */
bool search_is_on_front(const struct search *search, const struct candidate *candidate);

/* The least time of the candidates that are within the budget. */
uint64_t search_least_time(const struct search *search, bool may_trade);

/* A gain of less than so many nanoseconds is not worth a setting, or any memory. */
uint64_t search_negligible_time(const struct search *search);

/* The candidate to recommend, or NULL if none is within the budget. */
const struct candidate *search_choose(const struct search *search, bool may_trade);
