/* A profile with its stacks read, and the words that all of its forms share. */
#pragma once

#include "report/record/profile.h"
#include "report/symbols/frame_cache.h"

enum { NOTE_LIMIT = 3 };

struct story {
    const struct profile *profile;
    struct glossary glossary;
    const char *notes[NOTE_LIMIT + 1]; /* sentences, and then NULL */
    struct reading readings[];         /* one for each sample */
};

/* NULL if the host has no memory. */
struct story *story_open(const struct profile *profile);
void story_close(struct story *story);

/* "GPU 0", "Host". */
struct text story_space_name(size_t space);

struct sentence {
    char chars[200];
};

/* What else the process used of a GPU. Empty for the host. */
struct sentence story_besides(const struct story *story, size_t space);
