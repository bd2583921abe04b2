#include "report/analysis/entries.h"

#include "report/record/samples.h"
#include "report/stacks/module_build.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Beyond the limit, a memory can have one sample of blocks, of tensors, and of each cache. */
enum {
    MOST_SAMPLES = 2 * SAMPLE_LIMIT + COPY_DIRECTION_COUNT +
                   (2 + FRAMEWORK_COUNT) * REPORTED_KIND_COUNT * DEVICE_LIMIT
};

/* A duration of 146 years leaves room for sums of times. */
#define LONGEST_DURATION (UINT64_C(1) << 62)

static bool has_texts(const struct entry *entry, size_t start, size_t count)
{
    for (size_t at = start; count > 0 && at < entry->size; at++)
        count -= ((const char *)entry)[at] == '\0';
    return count == 0;
}

static bool is_memory(unsigned kind, unsigned device)
{
    return kind < REPORTED_KIND_COUNT && device < DEVICE_LIMIT;
}

static bool is_process(const struct entries *entries, const void *entry)
{
    const struct process_record *process = entry;
    return entries->counts[ENTRY_PROCESS] == 0 && process->rank >= NO_RANK &&
           has_texts(entry, sizeof *process, PROCESS_TEXT_COUNT + (size_t)process->argument_count);
}

static bool is_module(const struct entries *entries, const void *entry)
{
    (void)entries;
    const struct module_record *module = entry;
    return module->build_size <= BUILD_SIZE_LIMIT &&
           has_texts(entry, sizeof *module + module->build_size, MODULE_TEXT_COUNT);
}

static bool is_frame(const struct entries *entries, const void *entry)
{
    const struct frame_record *frame = entry;
    return frame->caller <= entries->counts[ENTRY_FRAME] &&
           frame->module <= entries->counts[ENTRY_MODULE];
}

static bool is_space(const struct entries *entries, const void *entry)
{
    const struct space_record *space = entry;
    if (space->number >= SPACE_COUNT || entries->spaces[space->number] ||
        space->moments.count > MOMENT_LIMIT)
        return false;
    for (size_t i = 0; i < space->moments.count; i++)
        if (space->moments.of[i].column >= MOMENT_LIMIT)
            return false;
    return space->timeline.last < TIMELINE_STEPS && space->timeline.shift < 60;
}

static bool is_sample(const struct entries *entries, const void *entry)
{
    const struct sample_record *sample = entry;
    if (entries->counts[ENTRY_SAMPLE] == MOST_SAMPLES || sample->type >= SAMPLE_TYPE_COUNT ||
        sample->frame > entries->counts[ENTRY_FRAME] || sample->direction >= COPY_DIRECTION_COUNT ||
        !is_memory(sample->kind, sample->device))
        return false;
    return !sample_is_in_space(sample) ||
           (entries->spaces[space_of(memory_of(sample->kind, sample->device))] &&
            sample->entry.size >= sizeof *sample + MOMENT_LIMIT * sizeof *sample->history);
}

static bool is_failure(const struct entries *entries, const void *entry)
{
    const struct failure_record *failure = entry;
    for (size_t i = 0; i < failure_holder_count(failure); i++)
        if (failure->holders[i].sample - 1 >= entries->counts[ENTRY_SAMPLE])
            return false;
    return entries->counts[ENTRY_FAILURE] < FAILURE_LIMIT &&
           failure->frame <= entries->counts[ENTRY_FRAME] &&
           is_memory(failure->kind, failure->device);
}

static bool is_post_mortem(const struct entries *entries, const void *entry)
{
    const struct post_mortem_record *post_mortem = entry;
    for (size_t i = 0; i < post_mortem_pinning_count(post_mortem); i++)
        if (post_mortem->pinnings[i].sample - 1 >= entries->counts[ENTRY_SAMPLE])
            return false;
    return entries->counts[ENTRY_FAILURE] > 0;
}

/* A later release may follow more frameworks. */
static bool is_framework(const struct entries *entries, const void *entry)
{
    (void)entries;
    return ((const struct framework_record *)entry)->framework != NO_FRAMEWORK;
}

static const struct {
    size_t least_size;
    bool (*is_sound)(const struct entries *earlier, const void *entry);
    const char *problem;
} types[ENTRY_TYPE_COUNT] = {
#define TYPE(name)                                                         \
    {                                                                      \
        .least_size = sizeof(struct name##_record), .is_sound = is_##name, \
        .problem = "it is damaged: the entry of a " #name " is impossible" \
    }
    [ENTRY_PROCESS] = TYPE(process),
    [ENTRY_MODULE] = TYPE(module),
    [ENTRY_FRAME] = TYPE(frame),
    [ENTRY_SPACE] = TYPE(space),
    [ENTRY_SAMPLE] = TYPE(sample),
    [ENTRY_FAILURE] = TYPE(failure),
    [ENTRY_POST_MORTEM] = TYPE(post_mortem),
    [ENTRY_FRAMEWORK] = TYPE(framework),
};

static void file_by_subject(struct entries *entries, void *entry)
{
    uint32_t type = ((const struct entry *)entry)->type;
    const struct space_record *space = entry;
    const struct framework_record *framework = entry;
    if (type == ENTRY_SPACE)
        entries->spaces[space->number] = entry;
    else if (type == ENTRY_POST_MORTEM)
        entries->post_mortems[entries->counts[ENTRY_FAILURE] - 1] = entry;
    else if (type == ENTRY_FRAMEWORK && framework->framework < FRAMEWORK_COUNT)
        entries->states[framework->framework] = framework->state;
}

static bool append(struct entries *entries, struct entry *entry)
{
    size_t count = entries->counts[entry->type];
    struct entry ***list = &entries->lists[entry->type];
    if ((count & (count - 1)) == 0) {
        struct entry **longer = reallocarray(*list, 2 * count + 1, sizeof(struct entry *));
        if (!longer)
            return false;
        *list = longer;
    }
    (*list)[entries->counts[entry->type]++] = entry;
    file_by_subject(entries, entry);
    return true;
}

static const char *add(struct entries *entries, struct entry *entry, size_t bytes_left)
{
    if (entry->size < sizeof *entry || entry->size > bytes_left || entry->size % RECORD_ALIGNMENT)
        return "it is damaged: an entry has an impossible size";
    if (entries->counts[ENTRY_PROCESS] == 0 && entry->type != ENTRY_PROCESS)
        return "it is damaged: it does not start with its process";
    if (entry->type >= ENTRY_TYPE_COUNT) /* of a later release */
        return NULL;
    if (entry->size < types[entry->type].least_size || !types[entry->type].is_sound(entries, entry))
        return types[entry->type].problem;
    return append(entries, entry) ? NULL : strerror(ENOMEM);
}

const char *entries_list(struct record *record, struct entries *entries)
{
    *entries = (struct entries){0};
    if (record->ending >= ENDING_COUNT || record->duration > LONGEST_DURATION)
        return "it is damaged: its header is impossible";
    for (size_t at = sizeof *record; at < record->length;) {
        struct entry *entry = (struct entry *)((char *)record + at);
        const char *problem = add(entries, entry, record->length - at);
        if (problem)
            return problem;
        at += entry->size;
        entries->end = at;
    }
    return entries->counts[ENTRY_PROCESS] ? NULL : "it has no process";
}

void entries_clear(struct entries *entries)
{
    for (size_t type = 0; type < ENTRY_TYPE_COUNT; type++)
        free(entries->lists[type]);
}
