#include "report/symbols/frame_cache.h"

#include "report/symbols/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct entry {
    struct frame frame;
    struct line *innermost;
    UT_hash_handle hh;
};

struct addition {
    struct frame_cache *cache;
    struct line **link;
};

static char *name_for(const struct source_location *location)
{
    const struct frame *frame = location->frame;
    char *name = NULL;
    if (!location->function)
        return asprintf(&name, "%s+%#" PRIxPTR, frame->module ? basename(frame->module->path) : "?",
                        frame->offset) < 0
                   ? NULL
                   : name;
    name = strdup(location->function);
    if (name && !frame_is_python(frame))
        name_shorten(name);
    return name;
}

static void add_line(const struct source_location *location, void *data)
{
    struct addition *addition = data;
    struct frame_cache *cache = addition->cache;
    struct line *line = malloc(sizeof *line);
    char *name = line ? name_for(location) : NULL;
    if (!name) {
        free(line);
        cache->incomplete = true;
        return;
    }
    *line = (struct line){*location->frame,
                          name,
                          location->function ? strdup(location->function) : NULL,
                          location->file ? strdup(location->file) : NULL,
                          location->line,
                          library_of(location, name),
                          symbols_is_runtime(location),
                          .id = cache->last ? cache->last->id + 1 : 0};
    *(cache->last ? &cache->last->next : &cache->lines) = line;
    cache->last = *addition->link = line;
    addition->link = &line->outer;
}

static const struct line *look_up(struct frame_cache *cache, const struct frame *frame)
{
    struct entry *entry = NULL;
    HASH_FIND(hh, cache->entries, frame, sizeof *frame, entry);
    if (entry)
        return entry->innermost;
    struct line *innermost = NULL;
    symbols_visit((struct frames){frame, 1}, add_line, &(struct addition){cache, &innermost});
    entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (struct entry){*frame, .innermost = innermost};
        HASH_ADD(hh, cache->entries, frame, sizeof *frame, entry);
    }
    if (entry && !entry->hh.tbl)
        free(entry);
    return innermost;
}

static bool is_native_in(const struct line *line, const char *library)
{
    return !frame_is_python(&line->frame) && line_is_in(line, library);
}

static bool is_last(const struct line *line)
{
    return !frame_is_python(&line->frame) &&
           (strcmp(line->name, "main") == 0 || strncmp(line->name, "__libc_start_", 13) == 0);
}

static bool has_python(struct frames frames)
{
    for (size_t i = 0; i < frames.count; i++)
        if (frame_is_python(&frames.items[i]))
            return true;
    return false;
}

static void read_into(struct frame_cache *cache, struct frames frames, struct reading *reading)
{
    bool hides_interpreter = has_python(frames);
    bool has_ended = false;
    size_t depth = 0;
    for (size_t i = 0; i < frames.count && !has_ended; i++) {
        const struct line *line = look_up(cache, &frames.items[i]);
        for (; line && !has_ended; line = line->outer) {
            if (depth == 0 && line->is_runtime)
                continue;
            if (!hides_interpreter || !is_native_in(line, LIBRARY_PYTHON))
                reading->steps[reading->count++] = (struct step){line, depth};
            depth++;
            has_ended = is_last(line) || reading->count == READING_LIMIT;
        }
    }
    while (reading->count > 1 && is_native_in(reading->steps[reading->count - 1].line, LIBRARY_C))
        reading->count--;
}

struct reading frame_cache_read(struct frame_cache *cache, struct frames frames)
{
    struct reading reading = {0, malloc(READING_LIMIT * sizeof *reading.steps)};
    cache->incomplete |= !reading.steps;
    if (!reading.steps)
        return reading;
    read_into(cache, frames, &reading);
    reading.steps =
        realloc(reading.steps, (reading.count + 1) * sizeof *reading.steps) ?: reading.steps;
    return reading;
}

void frame_cache_clear(struct frame_cache *cache)
{
    struct entry *entry = cache->entries;
    HASH_CLEAR(hh, cache->entries);
    for (struct entry *next = NULL; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
    for (struct line *line = NULL; (line = cache->lines); free(line)) {
        cache->lines = line->next;
        free(line->name);
        free(line->function);
        free(line->file);
    }
    *cache = (struct frame_cache){0};
}
