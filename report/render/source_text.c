#include "report/render/source_text.h"

#include "base/clock.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { FILE_SIZE_LIMIT = 16 << 20, TEXT_LIMIT = 200 };

static size_t count_locations(const struct frame_cache *cache)
{
    return cache->last ? cache->last->id + 1 : 0;
}

static int compare_positions(const void *first, const void *second)
{
    const struct cached_location *a = *(const struct cached_location *const *)first;
    const struct cached_location *b = *(const struct cached_location *const *)second;
    return strcmp(a->file, b->file) ?: (a->line > b->line) - (a->line < b->line);
}

static FILE *open_if_unchanged(const char *path, uint64_t since)
{
    struct stat status;
    bool is_usable = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                     status.st_size <= FILE_SIZE_LIMIT && nanoseconds_of(status.st_mtim) <= since;
    return is_usable ? fopen(path, "re") : NULL;
}

/* libbacktrace can omit the compiler's directory, which is usually at or above the module's. */
static FILE *open_near_module(const struct cached_location *location, uint64_t since)
{
    const char *module = location->frame.module->file;
    FILE *file = NULL;
    for (const char *end = strrchr(module, '/'); !file && end;
         end = memrchr(module, '/', (size_t)(end - module))) {
        char *path = NULL;
        if (asprintf(&path, "%.*s/%s", (int)(end - module), module, location->file) < 0)
            break;
        file = open_if_unchanged(path, since);
        free(path);
    }
    return file;
}

/* Native lines are of the source as it was built. A relative path may also start here. */
static FILE *open_source(const struct cached_location *location, uint64_t since)
{
    struct stat module;
    bool is_native = !frame_is_python(&location->frame);
    if (is_native && stat(location->frame.module->file, &module) == 0)
        since = MIN(since, nanoseconds_of(module.st_mtim));
    if (location->file[0] == '/')
        return open_if_unchanged(location->file, since);
    return !is_native ? NULL : open_near_module(location, since) ?: open_if_unchanged(location->file, since);
}

static char *trimmed(const char *text)
{
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text += strspn(text, " \t");
    size_t length = strnlen(text, TEXT_LIMIT);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return strndup(text, length);
}

/* Reads the sorted locations that are in the first one's file, and returns how many those are. */
static size_t read_file(const struct cached_location *const *locations, size_t count,
                        uint64_t since, char **texts)
{
    FILE *file = open_source(locations[0], since);
    char *text = NULL;
    size_t capacity = 0;
    size_t done = 0;
    for (int number = 0; done < count && !strcmp(locations[done]->file, locations[0]->file);
         done++) {
        while (file && number < locations[done]->line && getline(&text, &capacity, file) > 0)
            number++;
        if (text && number == locations[done]->line)
            texts[locations[done]->id] = trimmed(text);
    }
    free(text);
    if (file)
        fclose(file);
    return done;
}

char **source_text_read(const struct frame_cache *cache, uint64_t since)
{
    char **texts = calloc(count_locations(cache) + 1, sizeof *texts);
    const struct cached_location **own = calloc(count_locations(cache) + 1, sizeof(void *));
    size_t count = 0;
    for (const struct cached_location *at = cache->first; texts && own && at; at = at->next)
        if (at->file && location_is_in(at, ""))
            own[count++] = at;
    if (count > 0)
        qsort(own, count, sizeof(void *), compare_positions);
    for (size_t done = 0; done < count;)
        done += read_file(own + done, count - done, since, texts);
    free(own);
    return texts;
}

void source_text_free(const struct frame_cache *cache, char **texts)
{
    for (size_t i = 0; texts && i < count_locations(cache); i++)
        free(texts[i]);
    free(texts);
}
