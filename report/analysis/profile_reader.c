#include "report/analysis/profile_reader.h"

#include "report/analysis/entries.h"
#include "report/record/moments.h"
#include "report/record/record_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct reader {
    struct profile *profile;
    struct entries entries;
    const struct module **modules; /* by ID */
    size_t *positions;             /* of each sample in the profile, by ID */
    struct frame frames[STACK_FRAME_LIMIT];
};

static const char *take_text(const char **texts)
{
    const char *text = *texts;
    *texts += strlen(text) + 1;
    return text;
}

static bool read_process(struct reader *reader)
{
    const struct process_record *entry = entries_at(&reader->entries, ENTRY_PROCESS, 1);
    const char *rest = entry->texts;
    const char *texts[PROCESS_TEXT_COUNT];
    for (size_t i = 0; i < PROCESS_TEXT_COUNT; i++)
        texts[i] = take_text(&rest);
    const char **arguments = calloc(entry->argument_count + 1, sizeof *arguments);
    for (size_t i = 0; arguments && i < entry->argument_count; i++)
        arguments[i] = take_text(&rest);
    reader->profile->process = (struct process){.id = entry->id,
                                                .rank = entry->rank,
                                                .started = entry->started,
                                                .host = texts[PROCESS_HOST],
                                                .job = texts[PROCESS_JOB],
                                                .prefix = texts[PROCESS_PREFIX],
                                                .program = texts[PROCESS_PROGRAM],
                                                .arguments = arguments};
    return arguments != NULL;
}

static const struct module *module_of(const struct module_record *entry)
{
    const char *rest = entry->contents + entry->build_size;
    const char *texts[MODULE_TEXT_COUNT];
    for (size_t i = 0; i < MODULE_TEXT_COUNT; i++)
        texts[i] = take_text(&rest);
    return stack_intern_module(
        &(struct module){.path = texts[MODULE_PATH],
                         .file = texts[MODULE_FILE],
                         .python_function = entry->is_python ? texts[MODULE_PYTHON_FUNCTION] : NULL,
                         .build = {.bytes = entry->build_size ? entry->contents : NULL,
                                   .offset = entry->build_offset,
                                   .size = entry->build_size}});
}

static bool read_modules(struct reader *reader)
{
    size_t count = reader->entries.counts[ENTRY_MODULE];
    reader->modules = calloc(count + 1, sizeof(struct module *));
    for (size_t id = 1; reader->modules && id <= count; id++) {
        const struct module_record *entry = entries_at(&reader->entries, ENTRY_MODULE, id);
        reader->modules[id] = module_of(entry);
        if (entry->is_program)
            reader->profile->process.executable = reader->modules[id];
    }
    return reader->modules != NULL;
}

static struct stack *stack_from(struct reader *reader, entry_id id)
{
    size_t count = 0;
    for (; id && count < STACK_FRAME_LIMIT; count++) {
        const struct frame_record *entry = entries_at(&reader->entries, ENTRY_FRAME, id);
        reader->frames[count] =
            (struct frame){.module = reader->modules[entry->module], .offset = entry->offset};
        id = entry->caller;
    }
    return stack_intern((struct frames){.items = reader->frames, .count = count});
}

/* A process that was killed while it joined two intervals has left one of them twice. */
static void read_moments(const struct moments *moments, uint64_t end, struct space *space)
{
    for (const struct moment *at = moments->of; at < moments->of + moments->count; at++) {
        bool is_later =
            !space->moment_count || at->start > space->moments[space->moment_count - 1].time;
        if (is_later && at->start <= at->time && at->time <= end)
            space->moments[space->moment_count++] =
                (struct moment){.start = at->start, .time = at->time, .column = at->column};
    }
    uint64_t earliest = space->moment_count ? space->moments[space->moment_count - 1].time : 0;
    space->moments[space->moment_count++] =
        (struct moment){.start = MIN(MAX(moments->end, earliest), end), .time = end};
}

/* A record that is read while it changes can have events that are later than its duration. */
static uint64_t end_of(const struct reader *reader)
{
    uint64_t end = reader->profile->record->duration;
    for (size_t i = 0; i < SPACE_COUNT; i++) {
        const struct moments *moments =
            reader->entries.spaces[i] ? &reader->entries.spaces[i]->moments : NULL;
        if (moments && moments->count > 0 &&
            moments->of[moments->count - 1].time < 2 * end + SECOND)
            end = MAX(end, moments->of[moments->count - 1].time);
    }
    return end;
}

static bool read_spaces(struct reader *reader)
{
    uint64_t end = reader->profile->record->duration = end_of(reader);
    for (size_t i = 0; i < SPACE_COUNT; i++) {
        struct space_record *entry = reader->entries.spaces[i];
        if (!entry)
            continue;
        struct space *space = reader->profile->spaces[i] = malloc(sizeof *space);
        if (!space)
            return false;
        *space = (struct space){.free_bytes = entry->free_bytes,
                                .unexplained = entry->unexplained,
                                .peak_time = entry->moments.peak.time,
                                .timeline = &entry->timeline};
        memcpy(space->uuid, entry->uuid, sizeof space->uuid);
        timeline_add(&entry->timeline, end, entry->timeline.now);
        read_moments(&entry->moments, end, space);
    }
    return true;
}

/* A space's figures are sums over its samples, so the two agree wherever the process stopped. */
static void add_to_space(struct reader *reader, struct sample_record *entry, struct sample *sample)
{
    struct space *space = reader->profile->spaces[space_of(sample->memory)];
    moments_share(&reader->entries.spaces[space_of(sample->memory)]->moments, entry);
    for (size_t i = 0; i < space->moment_count; i++) {
        bool is_end = i + 1 == space->moment_count;
        sample->history[i] =
            is_end ? entry->values[LEFT_BYTES] : entry->history[space->moments[i].column];
        space->moments[i].bytes += sample->history[i];
    }
    space->peak_bytes += entry->values[PEAK_BYTES];
    space->live_bytes += entry->values[LEFT_BYTES];
}

static void read_sample(struct reader *reader, size_t id)
{
    struct profile *profile = reader->profile;
    struct sample_record *entry = entries_at(&reader->entries, ENTRY_SAMPLE, id);
    reader->positions[id] = profile->count_with_unprofiled;
    struct sample *sample = &profile->samples[profile->count_with_unprofiled++];
    sample->stack = stack_from(reader, entry->frame);
    sample->memory = memory_of(entry->kind, entry->device);
    sample->direction = entry->direction;
    sample->type = entry->type;
    if (sample_is_in_space(entry))
        add_to_space(reader, entry, sample);
    memcpy(sample->values, entry->values, sizeof sample->values);
    sample->released = entry->released;
    sample->reset = entry->reset;
    if (profile->record->ending != ENDING_EXIT)
        return;
    sample->values[LEFT_BYTES] += entry->released.bytes + entry->reset.bytes;
    sample->values[LEFT_BLOCKS] += entry->released.blocks + entry->reset.blocks;
}

/* Returns how many samples the profile then has. */
static size_t read_samples_that(struct reader *reader, bool are_in_space, bool are_copies)
{
    for (size_t id = 1; id <= reader->entries.counts[ENTRY_SAMPLE]; id++) {
        const struct sample_record *entry = entries_at(&reader->entries, ENTRY_SAMPLE, id);
        if (sample_is_in_space(entry) == are_in_space &&
            (entry->type == SAMPLE_COPIES) == are_copies)
            read_sample(reader, id);
    }
    return reader->profile->count_with_unprofiled;
}

static bool read_samples(struct reader *reader)
{
    struct profile *profile = reader->profile;
    size_t count = reader->entries.counts[ENTRY_SAMPLE];
    profile->samples = calloc(count + 1, sizeof *profile->samples);
    reader->positions = calloc(count + 1, sizeof *reader->positions);
    if (!profile->samples || !reader->positions)
        return false;
    profile->allocation_count = read_samples_that(reader, true, false);
    profile->count = read_samples_that(reader, false, true);
    read_samples_that(reader, false, false);
    return true;
}

static const struct post_mortem_record *read_post_mortem(struct reader *reader, size_t failure)
{
    struct post_mortem_record *entry = reader->entries.post_mortems[failure - 1];
    for (size_t i = 0; entry && i < post_mortem_pinning_count(entry); i++)
        entry->pinnings[i].sample = reader->positions[entry->pinnings[i].sample];
    return entry;
}

static bool read_failures(struct reader *reader)
{
    struct profile *profile = reader->profile;
    size_t count = reader->entries.counts[ENTRY_FAILURE];
    profile->failures = calloc(count + 1, sizeof *profile->failures);
    for (size_t id = 1; profile->failures && id <= count; id++) {
        const struct failure_record *entry = entries_at(&reader->entries, ENTRY_FAILURE, id);
        uint64_t *held = calloc(profile->count_with_unprofiled + 1, sizeof *held);
        if (!held)
            return false;
        for (size_t i = 0; i < failure_holder_count(entry); i++)
            held[reader->positions[entry->holders[i].sample]] = entry->holders[i].bytes;
        struct memory memory = memory_of(entry->kind, entry->device);
        if (profile->spaces[space_of(memory)])
            profile->spaces[space_of(memory)]->failure_time = entry->time;
        profile->failures[profile->failure_count++] =
            (struct failure){.stack = stack_from(reader, entry->frame),
                             .memory = memory,
                             .time = entry->time,
                             .size = entry->size,
                             .held = held,
                             .post_mortem = read_post_mortem(reader, id)};
    }
    return profile->failures != NULL;
}

const char *profile_read(struct record *record, struct profile *profile)
{
    *profile = (struct profile){.record = record};
    struct reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return strerror(ENOMEM);
    reader->profile = profile;
    const char *problem = entries_list(record, &reader->entries);
    if (!problem && !(read_process(reader) && read_modules(reader) && read_spaces(reader) &&
                      read_samples(reader) && read_failures(reader)))
        problem = strerror(ENOMEM);
    memcpy(profile->framework_states, reader->entries.states, sizeof profile->framework_states);
    entries_clear(&reader->entries);
    free(reader->modules);
    free(reader->positions);
    free(reader);
    return problem;
}

void profile_discard(struct profile *profile)
{
    for (size_t i = 0; i < profile->count_with_unprofiled; i++)
        stack_release(profile->samples[i].stack);
    for (size_t i = 0; i < profile->failure_count; i++) {
        stack_release(profile->failures[i].stack);
        free(profile->failures[i].held);
    }
    for (size_t i = 0; i < SPACE_COUNT; i++)
        free(profile->spaces[i]);
    free(profile->failures);
    free(profile->samples);
    free(profile->process.arguments);
    free(profile->record);
    *profile = (struct profile){0};
}

const char *profile_read_file(const char *path, struct profile *profile)
{
    *profile = (struct profile){0};
    return record_file_load(path, &profile->record) ?: profile_read(profile->record, profile);
}

/* A process that has had a failure may have written over its trailer while that was being read. */
static struct record *without_torn_trailer(struct record *record)
{
    struct entries entries;
    if (entries_list(record, &entries) && entries.counts[ENTRY_FAILURE] > 0)
        record->length = (uint32_t)entries.end;
    entries_clear(&entries);
    return record;
}

const char *profile_read_shared(const char *path, struct profile *profile)
{
    *profile = (struct profile){0};
    return record_file_load_shared(path, &profile->record)
               ?: profile_read(without_torn_trailer(profile->record), profile);
}
