#include "report/render/resolved_profile.h"

#include "report/symbols/framework.h"

#include <stdio.h>
#include <stdlib.h>

static void add_notes(struct resolved_profile *resolved, bool has_framework)
{
    const char **note = resolved->notes;
    if (has_framework)
        *note++ = "A framework that has its own cache shows at the lines that made the cache grow.";
    if (resolved->profile->is_crowded)
        *note++ =
            "There were too many stacks to keep apart. The later ones are \"(other stacks)\".";
    if (resolved->profile->incomplete || resolved->frame_cache.incomplete)
        *note++ = "The host ran out of memory, so a part of this profile is missing.";
}

struct resolved_profile *resolved_profile_open(const struct profile *profile)
{
    struct resolved_profile *resolved =
        calloc(1, sizeof *resolved + profile->count * sizeof *resolved->stacks);
    if (!resolved)
        return NULL;
    resolved->profile = profile;
    bool has_framework = false;
    for (size_t i = 0; i < profile->count; i++) {
        struct frames frames = symbols_from_caller(profile->samples[i].stack);
        resolved->stacks[i] = frame_cache_resolve(&resolved->frame_cache, frames);
        has_framework =
            has_framework || (!profile->samples[i].is_copy && framework_keeping(frames));
    }
    add_notes(resolved, has_framework);
    return resolved;
}

void resolved_profile_close(struct resolved_profile *resolved)
{
    for (size_t i = 0; i < resolved->profile->count; i++)
        free(resolved->stacks[i].levels);
    frame_cache_clear(&resolved->frame_cache);
    free(resolved);
}

struct text resolved_profile_space_name(size_t space)
{
    struct text text = {.chars = "Host"};
    if (space != HOST_SPACE)
        snprintf(text.chars, sizeof text.chars, "GPU %zu", space);
    return text;
}

struct sentence resolved_profile_unexplained(const struct resolved_profile *resolved, size_t space)
{
    const struct space *figures = resolved->profile->spaces[space];
    struct sentence sentence = {.chars = ""};
    if (figures->knows_unexplained)
        snprintf(sentence.chars, sizeof sentence.chars,
                 "No allocation explains another %s of the card, such as the context and modules.",
                 text_size(figures->unexplained).chars);
    else if (space != HOST_SPACE)
        return (struct sentence){
            .chars = "NVML does not say what else the process used of the card, for "
                     "its context and modules."};
    return sentence;
}
