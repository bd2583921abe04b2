/* A record, checked and unpacked. No content of a record can make this or its users go wrong. */
#pragma once

#include "report/record/format.h"
#include "report/stacks/stack.h"

/* A space's moments end with one for the end of the record. */
enum { HISTORY_LIMIT = MOMENT_LIMIT + 1 };

/* Of allocations, which have a memory; or of copies, which have a direction and are in no space. */
struct sample {
    struct stack *stack; /* NULL for the stacks that the record had no place for */
    struct memory memory;
    enum copy_direction direction;
    enum sample_type type;
    /* If the process has exited, LEFT_BYTES and LEFT_BLOCKS include what went with a context. */
    uint64_t values[MEASURE_COUNT];
    struct loss released, reset;
    uint64_t history[HISTORY_LIMIT]; /* the live bytes at each of its space's moments */
};

static inline bool sample_is_copy(const struct sample *sample)
{
    return sample->type == SAMPLE_COPIES;
}

static inline bool sample_is_in(const struct sample *sample, size_t space)
{
    return !sample_is_copy(sample) && space_of(sample->memory) == space;
}

struct space {
    uint8_t uuid[16];                 /* of a GPU; zero if it is not known */
    uint64_t free_bytes, unexplained; /* see struct space_record; or UNKNOWN_BYTES */
    uint64_t peak_bytes, peak_time, live_bytes;
    uint64_t failure_time; /* of the latest allocation that ran out of this memory; or 0 */
    size_t moment_count;
    struct moment moments[HISTORY_LIMIT]; /* oldest first */
    const struct timeline *timeline;
};

struct failure {
    struct stack *stack;
    struct memory memory;
    uint64_t time, size;
    uint64_t *held; /* by each sample, at that time */
    /* NULL if the record has none. The samples of its pinnings are positions in the profile. */
    const struct post_mortem_record *post_mortem;
};

struct process {
    uint32_t id;
    int64_t rank;     /* or NO_RANK */
    uint64_t started; /* on the real-time clock */
    const char *host, *job, *prefix, *program;
    const struct module *executable; /* NULL if it is in no stack */
    const char **arguments;          /* and then NULL */
};

/* An ID alone is the same after an exec, and on another host. */
static inline bool process_is_same(const struct process *a, const struct process *b)
{
    return a->id == b->id && a->started == b->started;
}

struct profile {
    struct record *record; /* which the texts point into */
    struct process process;
    /* The samples of allocations come first, then of copies, then of leak reports' own kinds. */
    size_t allocation_count, count, count_with_unprofiled;
    struct sample *samples;
    struct space *spaces[SPACE_COUNT]; /* NULL for those that were not used */
    size_t failure_count;
    struct failure *failures;
    unsigned framework_states[FRAMEWORK_COUNT];
};

/*
 * Takes over a record whose header has been checked. Returns NULL, or what is wrong as a clause.
 * Either way the profile must be discarded.
 */
const char *profile_read(struct record *record, struct profile *profile);
void profile_discard(struct profile *profile);

/* profile_read() for a file on disk, and for one that shared_record_visit() has found. */
const char *profile_read_file(const char *path, struct profile *profile);
const char *profile_read_shared(const char *path, struct profile *profile);
