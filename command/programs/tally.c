#include "command/programs/tally.h"

#include <dirent.h>
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>

/* A member that is missing or null is 0, or empty. */
static uint64_t number_in(const json_object *object, const char *key)
{
    return json_object_get_uint64(json_object_object_get(object, key));
}

static const char *text_in(const json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static void add_memory(struct tally *tally, const json_object *memory)
{
    enum memory_kind kind = kind_named(text_in(memory, "memory"));
    if (kind == KIND_COUNT)
        return;
    tally->calls += number_in(memory, "allocations") + number_in(memory, "frees");
    tally->driver_calls +=
        number_in(memory, "driver_allocations") + number_in(memory, "driver_frees");
    tally->driver_nanoseconds += number_in(memory, "driver_nanoseconds");
    tally->peak_stock[kind] += number_in(memory, "peak_stock_bytes");
    tally->peak_held[kind] += number_in(memory, "peak_held_bytes");
}

static bool add_memories(struct tally *tally, const json_object *report, const char *key)
{
    const json_object *memories = json_object_object_get(report, key);
    bool is_list = json_object_is_type(memories, json_type_array);
    for (size_t i = 0; is_list && i < json_object_array_length(memories); i++)
        add_memory(tally, json_object_array_get_idx(memories, i));
    return is_list;
}

static void add_report(struct tally *tally, const char *path)
{
    json_object *report = json_object_from_file(path);
    if (add_memories(tally, report, "statistics")) {
        add_memories(tally, report, "more_statistics");
        tally->misuses += number_in(report, "misuse_count");
        if (*text_in(report, "advice"))
            snprintf(tally->advice, sizeof tally->advice, "%s", text_in(report, "advice"));
        if (*text_in(report, "suggestion"))
            snprintf(tally->suggestion, sizeof tally->suggestion, "%s",
                     text_in(report, "suggestion"));
        tally->processes++;
    }
    json_object_put(report);
}

struct tally tally_folder(const char *folder)
{
    struct tally tally = {0};
    DIR *entries = opendir(folder);
    for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (strcmp(strrchr(path, '.') ?: "", ".json") == 0)
            add_report(&tally, path);
    }
    if (entries)
        closedir(entries);
    return tally;
}
