#include "report/analysis/resolved_profile.h"

#include "report/symbols/framework.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static size_t count_stacks(const struct profile *profile)
{
    return profile->count + profile->failure_count;
}

/* A script can set an allocator of its own at any time, in place of the one that is followed. */
static bool is_in_another_pool_of_cupys(struct frames frames)
{
    bool is_in_pool = false;
    for (const struct frame *at = frames.items; at < frames.items + frames.count; at++) {
        if (frame_is_python(at))
            return is_in_pool && !strstr(at->module->path, CUPY_WRAPPER);
        is_in_pool |= at->module && strstr(at->module->path, CUPY_POOL);
    }
    return is_in_pool;
}

/* A framework that has a state has a note of its own, or needs none. */
static bool is_unseen_cache(const struct profile *profile, const struct sample *sample,
                            struct frames frames)
{
    const char *name = sample->type == SAMPLE_BLOCKS ? framework_keeping(frames) : NULL;
    enum framework framework = name ? framework_named(name) : NO_FRAMEWORK;
    return name && (!profile->framework_states[framework] ||
                    (framework == CUPY && is_in_another_pool_of_cupys(frames)));
}

/* Returns whether the samples have a framework's cache that the profile could not see into. */
static bool resolve_stacks(struct resolved_profile *resolved)
{
    const struct profile *profile = resolved->profile;
    bool has_framework = false;
    for (size_t i = 0; i < count_stacks(profile); i++) {
        const struct sample *sample = i < profile->count ? &profile->samples[i] : NULL;
        struct frames frames = frame_cache_from_caller(
            resolved->frame_cache,
            sample ? sample->stack : profile->failures[i - profile->count].stack);
        resolved->stacks[i] = frame_cache_resolve(resolved->frame_cache, frames);
        has_framework = has_framework || (sample && is_unseen_cache(profile, sample, frames));
    }
    return has_framework;
}

/* The first module whose frames have no names because its file is gone or is another build. */
static const struct module *find_changed_module(const struct frame_cache *cache)
{
    const struct module *checked = NULL;
    for (const struct cached_location *at = cache->first; at; at = at->next) {
        const struct module *module = at->frame.module;
        if (at->function || !module || module == checked || module->is_program)
            continue;
        if (module->file[0] == '/' && !build_is_in_file(&module->build, module->file))
            return module;
        checked = module;
    }
    return NULL;
}

static const char *note_on_pytorch(unsigned state)
{
    if (state & FRAMEWORK_UNKNOWN)
        return "This version of PyTorch does not report its tensors in a known way, so it shows at "
               "the lines that made its cache grow.";
    if (state & FRAMEWORK_DISAGREED)
        return "PyTorch's sum of its tensors differed from gpupool's, so from then on it shows at "
               "the lines that made its cache grow.";
    if (state & FRAMEWORK_PARTLY_UNKNOWN)
        return "This version of PyTorch is only partly known, so its pinned tensors or its "
               "backward pass may not show at their own lines.";
    return NULL;
}

static void add_notes(struct resolved_profile *resolved, bool has_framework)
{
    const struct record *record = resolved->profile->record;
    const struct module *changed = find_changed_module(resolved->frame_cache);
    const char **note = resolved->notes;
    if (changed) {
        sentence_append(&resolved->changed_module,
                        "%.400s is gone or has been rebuilt, so its frames have no names.",
                        changed->file);
        *note++ = resolved->changed_module.chars;
    }
    if (has_framework)
        *note++ = "A framework that has its own cache shows at the lines that made the cache grow.";
    const unsigned *states = resolved->profile->framework_states;
    if (note_on_pytorch(states[PYTORCH]))
        *note++ = note_on_pytorch(states[PYTORCH]);
    if (states[CUPY] & FRAMEWORK_DISAGREED)
        *note++ = "CuPy's pool gave up memory that was in use, so from then on it shows at the "
                  "lines that made its cache grow.";
    if (record->is_crowded)
        *note++ =
            "There were too many stacks to keep apart. The later ones are \"(other stacks)\".";
    if (record->incomplete || resolved->frame_cache->incomplete)
        *note++ = "The host ran out of memory, so a part of this profile is missing.";
}

struct resolved_profile *resolved_profile_open(const struct profile *profile,
                                               struct frame_cache *cache)
{
    struct resolved_profile *resolved =
        calloc(1, sizeof *resolved + count_stacks(profile) * sizeof *resolved->stacks);
    if (!resolved)
        return NULL;
    resolved->profile = profile;
    resolved->frame_cache = cache;
    add_notes(resolved, resolve_stacks(resolved));
    resolved->post_mortems = calloc(profile->failure_count + 1, sizeof *resolved->post_mortems);
    if (!resolved->post_mortems || !lines_group(&resolved->lines, profile, resolved->stacks)) {
        resolved_profile_close(resolved);
        return NULL;
    }
    growth_find(&resolved->lines, &resolved->growths);
    for (size_t i = 0; i < profile->failure_count; i++)
        post_mortem_make(&resolved->post_mortems[i], &resolved->lines, resolved->stacks,
                         &profile->failures[i]);
    return resolved;
}

void resolved_profile_close(struct resolved_profile *resolved)
{
    if (!resolved)
        return;
    for (size_t i = 0; i < count_stacks(resolved->profile); i++)
        free(resolved->stacks[i].levels);
    lines_clear(&resolved->lines);
    free(resolved->post_mortems);
    free(resolved);
}

struct text resolved_profile_memory_of(const struct sample *sample)
{
    struct text text = text_memory(sample->memory);
    if (sample_is_copy(sample))
        snprintf(text.chars, sizeof text.chars, "%s", copy_direction_name(sample->direction));
    return text;
}

struct text resolved_profile_space_name(size_t space)
{
    struct text text = {.chars = "Host"};
    if (space != HOST_SPACE)
        snprintf(text.chars, sizeof text.chars, "GPU %zu", space);
    return text;
}

struct text resolved_profile_space_in_text(size_t space)
{
    return space == HOST_SPACE ? (struct text){.chars = "the host"}
                               : resolved_profile_space_name(space);
}

struct sentence resolved_profile_process_name(const struct process *process)
{
    struct sentence name = {.chars = ""};
    sentence_append(&name, "%.100s (process %" PRIu32, basename(process->program), process->id);
    if (process->rank != NO_RANK)
        sentence_append(&name, ", rank %" PRId64, process->rank);
    sentence_append(&name, ")");
    return name;
}

struct sentence resolved_profile_unexplained(const struct resolved_profile *resolved, size_t space)
{
    uint64_t bytes = resolved->profile->spaces[space]->unexplained;
    struct sentence sentence = {.chars = ""};
    if (bytes != UNKNOWN_BYTES)
        sentence_append(
            &sentence,
            "No allocation explains another %s of the card, such as the context and modules.",
            text_size(bytes).chars);
    else if (space != HOST_SPACE && resolved->profile->record->ending == ENDING_EXIT)
        sentence_append(&sentence, "NVML does not say what else the process used of the card, for "
                                   "its context and modules.");
    return sentence;
}

struct sentence resolved_profile_growth(const struct resolved_profile *resolved,
                                        const struct growth *growth)
{
    const struct line *line = growth->line;
    if (!line->callee && line->callers && !line->callers->next)
        line = line->callers;
    struct memory memory = line->sample->memory;
    size_t space = space_of(memory);
    struct sentence sentence = {.chars = ""};
    bool is_running = resolved->profile->record->ending == ENDING_NONE;
    sentence_append(&sentence, "%.350s %s rising by %s, to %s of %s.", line_text(NULL, line).chars,
                    is_running ? "keeps" : "kept", text_rate(growth->rise.rate).chars,
                    text_size(growth->rise.bytes).chars, text_memory(memory).chars);
    uint64_t free_bytes = resolved->profile->spaces[space]->free_bytes;
    bool has_run_out = !is_running && resolved->profile->spaces[space]->failure_time > 0;
    if (free_bytes != UNKNOWN_BYTES && !has_run_out && !kinds[memory.kind].is_paged)
        sentence_append(
            &sentence, " At that rate, %s would be full in %s%s.",
            resolved_profile_space_in_text(space).chars, is_running ? "" : "another ",
            text_long_duration((double)free_bytes / resolved->growths.rates[space]).chars);
    return sentence;
}

struct sentence resolved_profile_failure(const struct resolved_profile *resolved,
                                         const struct failure *failure)
{
    const struct resolved_stack *stack = resolved_profile_stack_of(resolved, failure);
    struct sentence sentence = {.chars = ""};
    const char *call = kinds[failure->memory.kind].allocate_call ?: "an allocation";
    if (failure->post_mortem && failure->post_mortem->framework != NO_FRAMEWORK)
        call = "a request";
    sentence_append(&sentence, "%s: %s of %s", text_memory(failure->memory).chars, call,
                    text_size(failure->size).chars);
    if (stack->count > 0)
        sentence_append(&sentence, " at %s", line_text_of_stack(stack).chars);
    return sentence;
}
