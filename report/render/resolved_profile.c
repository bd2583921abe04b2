#include "report/render/resolved_profile.h"

#include "report/symbols/framework.h"

#include <stdio.h>
#include <stdlib.h>

static void add_notes(struct story *story, bool has_framework)
{
    const char **note = story->notes;
    if (has_framework)
        *note++ = "A framework that has its own cache shows at the lines that made the cache grow.";
    if (story->profile->is_crowded)
        *note++ =
            "There were too many stacks to keep apart. The later ones are \"(other stacks)\".";
    if (story->profile->incomplete || story->glossary.incomplete)
        *note++ = "The host ran out of memory, so a part of this profile is missing.";
}

struct story *story_open(const struct profile *profile)
{
    struct story *story = calloc(1, sizeof *story + profile->count * sizeof *story->readings);
    if (!story)
        return NULL;
    story->profile = profile;
    bool has_framework = false;
    for (size_t i = 0; i < profile->count; i++) {
        struct frames frames = symbols_from_caller(profile->samples[i].stack);
        story->readings[i] = glossary_read(&story->glossary, frames);
        has_framework = has_framework || framework_keeping(frames);
    }
    add_notes(story, has_framework);
    return story;
}

void story_close(struct story *story)
{
    for (size_t i = 0; i < story->profile->count; i++)
        free(story->readings[i].steps);
    glossary_clear(&story->glossary);
    free(story);
}

struct text story_space_name(size_t space)
{
    struct text text = {"Host"};
    if (space != HOST_SPACE)
        snprintf(text.chars, sizeof text.chars, "GPU %zu", space);
    return text;
}

struct sentence story_besides(const struct story *story, size_t space)
{
    const struct space *figures = story->profile->spaces[space];
    struct sentence sentence = {""};
    if (figures->knows_unexplained)
        snprintf(sentence.chars, sizeof sentence.chars,
                 "No allocation explains another %s of the card, such as the context and modules.",
                 text_size(figures->unexplained).chars);
    else if (space != HOST_SPACE)
        return (struct sentence){"NVML does not say what else the process used of the card, for "
                                 "its context and modules."};
    return sentence;
}
