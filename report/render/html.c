#include "report/render/html.h"

#include "report/io/json.h"
#include "report/render/source_text.h"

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
        if (!sample_is_copy(at) && at->memory.kind == kind && space_of(at->memory) == space)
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

static void put_moments(struct json *json, const struct space *space)
{
    json_open(json, "moments", '[');
    for (const struct moment *at = space->moments; at < space->moments + space->moment_count;
         at++) {
        json_open(json, NULL, '{');
        json_number(json, "start_nanoseconds", at->start);
        json_number(json, "nanoseconds", at->time);
        json_number(json, "bytes", at->bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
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
    json_number(json, "step_nanoseconds", (uint64_t)1 << space->timeline->shift);
    json_open(json, "timeline", '[');
    for (enum memory_kind kind = 0; kind < ALL_KIND_COUNT; kind++)
        if (has_kind(resolved->profile, number, kind))
            put_curve(json, space->timeline, kind);
    json_close(json, ']');
    put_moments(json, space);
    json_close(json, '}');
}

static void put_location(struct json *json, const struct cached_location *location,
                         const char *source)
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
    json_string(json, "source", source);
    json_close(json, '}');
}

static void put_locations(struct json *json, const struct resolved_profile *resolved)
{
    const struct frame_cache *cache = resolved->frame_cache;
    char **sources = source_text_read(cache, resolved->profile->process.started);
    json_open(json, "frames", '[');
    for (const struct cached_location *at = cache->first; at; at = at->next)
        put_location(json, at, sources ? sources[at->id] : NULL);
    json_close(json, ']');
    source_text_free(cache, sources);
}

/* The page numbers only the spaces that were used. */
static void put_space_number(struct json *json, const struct profile *profile, struct memory memory,
                             bool has_space)
{
    size_t before = 0;
    for (size_t i = 0; i < space_of(memory); i++)
        before += profile->spaces[i] != NULL;
    json_number_or_null(json, "memory", before, has_space && profile->spaces[space_of(memory)]);
}

static void put_stack(struct json *json, const struct resolved_stack *stack)
{
    json_open(json, "frames", '[');
    for (size_t i = 0; i < stack->count; i++)
        json_number(json, NULL, stack->levels[i].location->id);
    json_close(json, ']');
}

static void put_history(struct json *json, const struct sample *sample)
{
    size_t count = HISTORY_LIMIT;
    while (count > 0 && sample->history[count - 1] == 0)
        count--;
    json_open(json, "history", '[');
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, sample->history[i]);
    json_close(json, ']');
}

static void put_sample(struct json *json, const struct resolved_profile *resolved, size_t number)
{
    const struct sample *sample = &resolved->profile->samples[number];
    json_open(json, NULL, '{');
    put_space_number(json, resolved->profile, sample->memory, !sample_is_copy(sample));
    json_string(json, "kind", resolved_profile_kind_of(sample));
    put_stack(json, &resolved->stacks[number]);
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
        json_number(json, keys[measure], sample->values[measure]);
    if (!sample_is_copy(sample))
        put_history(json, sample);
    json_close(json, '}');
}

static void put_samples(struct json *json, const char *key, const struct resolved_profile *resolved,
                        size_t first, size_t end)
{
    json_open(json, key, '[');
    for (size_t i = first; i < end; i++)
        put_sample(json, resolved, i);
    json_close(json, ']');
}

static void put_growth(struct json *json, const struct resolved_profile *resolved,
                       const struct growth *growth)
{
    json_open(json, NULL, '{');
    put_space_number(json, resolved->profile, growth->line->sample->memory, true);
    json_string(json, "sentence", resolved_profile_growth(resolved, growth).chars);
    json_open(json, "stacks", '[');
    for (size_t i = 0; i < resolved->profile->allocation_count; i++)
        if (line_has_sample(&resolved->lines, growth->line, i))
            json_number(json, NULL, i);
    json_close(json, ']');
    json_close(json, '}');
}

static void put_holders(struct json *json, const struct profile *profile, const uint64_t *held)
{
    json_open(json, "holders", '[');
    for (size_t i = 0; i < profile->allocation_count; i++) {
        if (held[i] == 0)
            continue;
        json_open(json, NULL, '{');
        json_number(json, "stack", i);
        json_number(json, "bytes", held[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_post_mortem(struct json *json, const struct post_mortem *post_mortem)
{
    json_string(json, "cause", *post_mortem->cause.chars ? post_mortem->cause.chars : NULL);
    json_open(json, "facts", '[');
    for (const struct fact *at = post_mortem->facts; at < post_mortem->facts + post_mortem->count;
         at++) {
        json_open(json, NULL, '{');
        json_number_or_null(json, "bytes", at->bytes, at->is_row);
        json_string(json, "text", at->text.chars);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_failure(struct json *json, const struct resolved_profile *resolved,
                        const struct failure *failure)
{
    struct sentence sentence = {.chars = "Out of memory: "};
    sentence_append(&sentence, "%s.", resolved_profile_failure(resolved, failure).chars);
    json_open(json, NULL, '{');
    put_space_number(json, resolved->profile, failure->memory, true);
    json_number(json, "nanoseconds", failure->time);
    json_string(json, "sentence", sentence.chars);
    put_stack(json, resolved_profile_stack_of(resolved, failure));
    put_holders(json, resolved->profile, failure->held);
    put_post_mortem(json, &resolved->post_mortems[failure - resolved->profile->failures]);
    json_close(json, '}');
}

static void put_findings(struct json *json, const struct resolved_profile *resolved)
{
    json_open(json, "growth", '[');
    for (size_t i = 0; i < resolved->growths.count; i++)
        put_growth(json, resolved, &resolved->growths.items[i]);
    json_close(json, ']');
    json_open(json, "failures", '[');
    for (size_t i = 0; i < resolved->profile->failure_count; i++)
        put_failure(json, resolved, &resolved->profile->failures[i]);
    json_close(json, ']');
}

static void put_texts(struct json *json, const char *key, const char *const *texts)
{
    json_open(json, key, '[');
    for (; *texts; texts++)
        json_string(json, NULL, *texts);
    json_close(json, ']');
}

static void put_process(struct json *json, const struct profile *profile)
{
    static const char *const endings[ENDING_COUNT] = {
        [ENDING_NONE] = "running", [ENDING_EXIT] = "exit", [ENDING_ABRUPT] = "abrupt"};
    const struct process *process = &profile->process;
    json_string(json, "program", process->program);
    put_texts(json, "command", process->arguments);
    json_string(json, "host", process->host);
    json_number(json, "pid", process->id);
    json_number_or_null(json, "rank", (uint64_t)process->rank, process->rank != NO_RANK);
    json_number(json, "started", process->started / SECOND);
    json_string(json, "ending", endings[profile->record->ending]);
    json_number(json, "nanoseconds", profile->record->duration);
}

/* Leaves the object open, and in it the array of the other profiles. */
static void begin_profile(struct json *json, const struct resolved_profile *resolved)
{
    const struct profile *profile = resolved->profile;
    json_open(json, NULL, '{');
    put_process(json, profile);
    json_number(json, "short_lived_nanoseconds", SHORT_LIFE);
    put_texts(json, "notes", resolved->notes);
    put_findings(json, resolved);
    json_open(json, "memories", '[');
    for (size_t i = 0; i < SPACE_COUNT; i++)
        if (profile->spaces[i])
            put_space(json, resolved, i);
    json_close(json, ']');
    put_samples(json, "stacks", resolved, 0, profile->allocation_count);
    put_samples(json, "copies", resolved, profile->allocation_count, profile->count);
    put_locations(json, resolved);
    json_open(json, "others", '[');
}

static void end_profile(struct json *json)
{
    json_close(json, ']');
    json_close(json, '}');
}

void html_write(FILE *stream, const void *list)
{
    const struct resolved_profile *const *resolved = list;
    struct json json = {.stream = stream, .is_in_page = true};
    fputs(page_before, stream);
    begin_profile(&json, *resolved);
    while (*++resolved) {
        begin_profile(&json, *resolved);
        end_profile(&json);
    }
    end_profile(&json);
    fputs(page_after, stream);
}
