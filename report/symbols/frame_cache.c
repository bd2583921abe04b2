#include "report/symbols/frame_cache.h"

#include "base/hash_table.h"
#include "report/symbols/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct cache_entry {
    struct frame frame;
    struct cached_location *innermost;
    UT_hash_handle hh;
};

struct addition {
    struct frame_cache *cache;
    struct cached_location **link;
};

static char *name_for(const struct source_location *found)
{
    const struct frame *frame = found->frame;
    char *name = NULL;
    if (!found->function)
        return asprintf(&name, "%s+%#" PRIxPTR, frame->module ? basename(frame->module->path) : "?",
                        frame->offset) < 0
                   ? NULL
                   : name;
    name = strdup(found->function);
    if (name && !frame_is_python(frame))
        name_shorten(name);
    return name;
}

static void add_location(const struct source_location *found, void *data)
{
    struct addition *addition = data;
    struct frame_cache *cache = addition->cache;
    struct cached_location *location = malloc(sizeof *location);
    char *name = location ? name_for(found) : NULL;
    if (!name) {
        free(location);
        cache->incomplete = true;
        return;
    }
    *location =
        (struct cached_location){.frame = *found->frame,
                                 .name = name,
                                 .function = found->function ? strdup(found->function) : NULL,
                                 .file = found->file ? strdup(found->file) : NULL,
                                 .line = found->line,
                                 .library = library_of(found, name),
                                 .is_runtime = symbols_is_runtime(found),
                                 .id = cache->last ? cache->last->id + 1 : 0};
    *(cache->last ? &cache->last->next : &cache->first) = location;
    cache->last = *addition->link = location;
    addition->link = &location->outer;
}

static const struct cached_location *look_up(struct frame_cache *cache, const struct frame *frame)
{
    struct cache_entry *entry = NULL;
    HASH_FIND(hh, cache->entries, frame, sizeof *frame, entry);
    if (entry)
        return entry->innermost;
    struct cached_location *innermost = NULL;
    symbols_visit((struct frames){.items = frame, .count = 1}, add_location,
                  &(struct addition){.cache = cache, .link = &innermost});
    entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (struct cache_entry){.frame = *frame, .innermost = innermost};
        HASH_ADD(hh, cache->entries, frame, sizeof *frame, entry);
    }
    if (entry && !entry->hh.tbl)
        free(entry);
    return innermost;
}

static bool is_runtime(const struct frame *frame, void *cache)
{
    const struct cached_location *location = look_up(cache, frame);
    while (location && location->outer)
        location = location->outer;
    return location && location->is_runtime;
}

struct frames frame_cache_from_caller(struct frame_cache *cache, const struct stack *stack)
{
    return symbols_skip_runtime(stack, is_runtime, cache);
}

static bool is_native_in(const struct cached_location *location, const char *library)
{
    return !frame_is_python(&location->frame) && location_is_in(location, library);
}

static bool is_last(const struct cached_location *location)
{
    return !frame_is_python(&location->frame) &&
           (strcmp(location->name, "main") == 0 ||
            strncmp(location->name, "__libc_start_", 13) == 0);
}

static bool has_python(struct frames frames)
{
    for (size_t i = 0; i < frames.count; i++)
        if (frame_is_python(&frames.items[i]))
            return true;
    return false;
}

static void resolve_into(struct frame_cache *cache, struct frames frames,
                         struct resolved_stack *stack)
{
    bool hides_interpreter = has_python(frames);
    bool has_ended = false;
    size_t depth = 0;
    for (size_t i = 0; i < frames.count && !has_ended; i++) {
        const struct cached_location *location = look_up(cache, &frames.items[i]);
        for (; location && !has_ended; location = location->outer) {
            if (depth == 0 && location->is_runtime)
                continue;
            if (!hides_interpreter || !is_native_in(location, LIBRARY_PYTHON))
                stack->levels[stack->count++] =
                    (struct stack_level){.location = location, .depth = depth};
            depth++;
            has_ended = is_last(location) || stack->count == RESOLVED_DEPTH_MAX;
        }
    }
    while (stack->count > 1 && is_native_in(stack->levels[stack->count - 1].location, LIBRARY_C))
        stack->count--;
}

struct resolved_stack frame_cache_resolve(struct frame_cache *cache, struct frames frames)
{
    struct resolved_stack stack = {.levels = malloc(RESOLVED_DEPTH_MAX * sizeof *stack.levels)};
    cache->incomplete |= !stack.levels;
    if (!stack.levels)
        return stack;
    resolve_into(cache, frames, &stack);
    stack.levels = realloc(stack.levels, (stack.count + 1) * sizeof *stack.levels) ?: stack.levels;
    return stack;
}

void frame_cache_clear(struct frame_cache *cache)
{
    HASH_FREE_ALL(cache->entries);
    for (struct cached_location *location = NULL; (location = cache->first); free(location)) {
        cache->first = location->next;
        free(location->name);
        free(location->function);
        free(location->file);
    }
    *cache = (struct frame_cache){0};
}
