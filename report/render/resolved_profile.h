/* A profile with its stacks resolved, and the words that all of its forms share. */
#pragma once

#include "report/record/profile.h"
#include "report/symbols/frame_cache.h"

enum { NOTE_LIMIT = 3 };

struct resolved_profile {
    const struct profile *profile;
    struct frame_cache frame_cache;
    const char *notes[NOTE_LIMIT + 1]; /* sentences, and then NULL */
    struct resolved_stack stacks[];    /* one for each sample */
};

/* NULL if the host has no memory. */
struct resolved_profile *resolved_profile_open(const struct profile *profile);
void resolved_profile_close(struct resolved_profile *resolved);

/* "device", "upload". */
static inline const char *resolved_profile_kind_of(const struct sample *sample)
{
    return sample->is_copy ? copy_direction_name(sample->direction)
                           : kinds[sample->memory.kind].name;
}

/* "GPU 0", "Host". */
struct text resolved_profile_space_name(size_t space);

struct sentence {
    char chars[200];
};

/* What else the process used of a GPU. Empty for the host. */
struct sentence resolved_profile_unexplained(const struct resolved_profile *resolved, size_t space);
