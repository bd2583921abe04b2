/* A profile with its stacks resolved, and the words that all of its forms share. */
#pragma once

#include "report/analysis/post_mortem.h"

enum { NOTE_LIMIT = 6 };

struct resolved_profile {
    const struct profile *profile;
    struct frame_cache *frame_cache;
    struct lines lines;
    struct growths growths;
    struct post_mortem *post_mortems;  /* one for each failure */
    const char *notes[NOTE_LIMIT + 1]; /* sentences, and then NULL */
    struct sentence changed_module;    /* the text of one of the notes */
    struct resolved_stack stacks[];    /* one for each sample, and then one for each failure */
};

/* The cache must outlast the result, and may serve later profiles. NULL without memory. */
struct resolved_profile *resolved_profile_open(const struct profile *profile,
                                               struct frame_cache *cache);
void resolved_profile_close(struct resolved_profile *resolved);

static inline const struct resolved_stack *
resolved_profile_stack_of(const struct resolved_profile *resolved, const struct failure *failure)
{
    const struct profile *profile = resolved->profile;
    return &resolved->stacks[profile->count + (size_t)(failure - profile->failures)];
}

/* That of the latest failure, or NULL. */
static inline const struct post_mortem *
resolved_profile_last_post_mortem(const struct resolved_profile *resolved)
{
    size_t count = resolved->profile->failure_count;
    return count > 0 ? &resolved->post_mortems[count - 1] : NULL;
}

/* "device", "upload". */
static inline const char *resolved_profile_kind_of(const struct sample *sample)
{
    return sample_is_copy(sample) ? copy_direction_name(sample->direction)
                                  : kinds[sample->memory.kind].name;
}

/* "device 0", "upload". */
struct text resolved_profile_memory_of(const struct sample *sample);

/* "GPU 0", "Host". */
struct text resolved_profile_space_name(size_t space);

/* "GPU 0", "the host". */
struct text resolved_profile_space_in_text(size_t space);

/* "python (process 4711, rank 3)". */
struct sentence resolved_profile_process_name(const struct process *process);

/* What else the process used of a GPU. Empty for the host, or if the process never measured it. */
struct sentence resolved_profile_unexplained(const struct resolved_profile *resolved, size_t space);

/* Which line keeps rising, how fast, and when its space will be full. */
struct sentence resolved_profile_growth(const struct resolved_profile *resolved,
                                        const struct growth *growth);

/* What was asked for, and by which line. */
struct sentence resolved_profile_failure(const struct resolved_profile *resolved,
                                         const struct failure *failure);
