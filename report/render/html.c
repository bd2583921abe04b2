#include "report/render/html.h"

#include "report/report_json.h"

extern const char page_before[], page_after[];

static const char *const keys[MEASURE_COUNT] = {
    [PEAK_BYTES] = "peak_bytes",
    [PEAK_BLOCKS] = "peak_blocks",
    [ALLOCATIONS] = "allocations",
    [ALLOCATED_BYTES] = "allocated_bytes",
    [SHORT_LIVED] = "short_lived",
    [CALL_TIME] = "nanoseconds",
    [LEFT_BYTES] = "left_bytes",
    [LEFT_BLOCKS] = "left_blocks",
    [COPIES] = "copies",
    [COPIED_BYTES] = "copied_bytes",
    [COPY_TIME] = "copy_nanoseconds",
};

static bool has_kind(const struct profile *profile, size_t space, enum memory_kind kind)
{
    for (const struct sample *at = profile->samples; at < profile->samples + profile->count; at++)
        if (!at->is_copy && at->memory.kind == kind && space_of(at->memory) == space)
            return true;
    return false;
}

static void put_curve(struct json *json, const struct timeline *timeline, enum memory_kind kind)
{
    json_open(json, NULL, '{');
    json_string(json, "kind", kinds[kind].name);
    json_open(json, "bytes", '[');
    for (size_t i = 0; i <= timeline->last; i++)
        json_number(json, NULL, bytes_of_kind(&timeline->peaks[i], kind));
    json_close(json, ']');
    json_close(json, '}');
}

static void put_space(struct json *json, const struct resolved_profile *resolved, size_t number)
{
    const struct space *space = resolved->profile->spaces[number];
    struct sentence unexplained = resolved_profile_unexplained(resolved, number);
    json_open(json, NULL, '{');
    json_string(json, "name", resolved_profile_space_name(number).chars);
    json_number(json, "peak_bytes", space->peak_bytes);
    json_number(json, "peak_nanoseconds", space->peak_time);
    json_string(json, "besides", *unexplained.chars ? unexplained.chars : NULL);
    json_number(json, "step_nanoseconds", (uint64_t)1 << space->timeline.shift);
    json_open(json, "timeline", '[');
    for (enum memory_kind kind = 0; kind < ALL_KIND_COUNT; kind++)
        if (has_kind(resolved->profile, number, kind))
            put_curve(json, &space->timeline, kind);
    json_close(json, ']');
    json_close(json, '}');
}

static void put_location(struct json *json, const struct cached_location *location)
{
    const struct module *module = location->frame.module;
    bool is_python = frame_is_python(&location->frame);
    json_open(json, NULL, '{');
    json_string(json, "name", location->name);
    json_string(json, "function", location->function);
    json_string(json, "file", location->file);
    json_number_or_null(json, "line", (uint64_t)location->line, location->file != NULL);
    json_string(json, "module", module && !is_python ? module->path : NULL);
    json_string(json, "library", *location->library.chars ? location->library.chars : NULL);
    json_boolean(json, "python", is_python);
    json_close(json, '}');
}

static void put_sample(struct json *json, const struct resolved_profile *resolved, size_t number)
{
    const struct sample *sample = &resolved->profile->samples[number];
    const struct resolved_stack *stack = &resolved->stacks[number];
    size_t spaces_before = 0;
    for (size_t i = 0; i < space_of(sample->memory); i++)
        spaces_before += resolved->profile->spaces[i] != NULL;
    json_open(json, NULL, '{');
    json_number_or_null(json, "memory", spaces_before, !sample->is_copy);
    json_string(json, "kind", resolved_profile_kind_of(sample));
    json_open(json, "frames", '[');
    for (size_t i = 0; i < stack->count; i++)
        json_number(json, NULL, stack->levels[i].location->id);
    json_close(json, ']');
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
        json_number(json, keys[measure], sample->values[measure]);
    json_close(json, '}');
}

static void put_samples(struct json *json, const char *key, const struct resolved_profile *resolved,
                        bool of_copies)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < resolved->profile->count; i++)
        if (resolved->profile->samples[i].is_copy == of_copies)
            put_sample(json, resolved, i);
    json_close(json, ']');
}

static void put_lists(struct json *json, const struct resolved_profile *resolved)
{
    json_open(json, "notes", '[');
    for (const char *const *note = resolved->notes; *note; note++)
        json_string(json, NULL, *note);
    json_close(json, ']');
    json_open(json, "memories", '[');
    for (size_t i = 0; i < SPACE_COUNT; i++)
        if (resolved->profile->spaces[i])
            put_space(json, resolved, i);
    json_close(json, ']');
    put_samples(json, "stacks", resolved, false);
    put_samples(json, "copies", resolved, true);
    json_open(json, "frames", '[');
    for (const struct cached_location *location = resolved->frame_cache.first; location;
         location = location->next)
        put_location(json, location);
    json_close(json, ']');
}

void html_write(FILE *stream, const void *data)
{
    const struct resolved_profile *resolved = data;
    struct json json = {.stream = stream, .is_in_page = true};
    fputs(page_before, stream);
    json_open(&json, NULL, '{');
    report_json_put_process(&json);
    json_boolean(&json, "at_exit", resolved->profile->at_exit);
    json_number(&json, "nanoseconds", resolved->profile->duration);
    json_number(&json, "short_lived_nanoseconds", SHORT_LIFE);
    put_lists(&json, resolved);
    json_close(&json, '}');
    fputs(page_after, stream);
}
