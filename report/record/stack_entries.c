#include "report/record/stack_entries.h"

#include "base/child_reset.h"
#include "report/record/own_record.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* The rest of the record's limit is enough for the most samples, spaces and failures. */
enum { STACK_BYTES_LIMIT = RECORD_LIMIT / 2 };

/* A module's key has only the module, and NO_CALLER. */
struct key {
    struct frame frame;
    uint64_t caller;
};
#define NO_CALLER UINT64_MAX

struct known {
    struct key key;
    entry_id id;
    UT_hash_handle hh;
};

static struct {
    struct known *known;
    size_t bytes;
} added;
RESET_IN_CHILD(added);

static void *draft(enum entry_type type, size_t size)
{
    if (added.bytes + size > STACK_BYTES_LIMIT) {
        own_record()->is_crowded = true;
        return NULL;
    }
    added.bytes += size;
    return own_record_draft(type, size);
}

static entry_id find(const struct key *key)
{
    struct known *known = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the key has no padding
    HASH_FIND(hh, added.known, key, sizeof *key, known);
    return known ? known->id : 0;
}

/* An entry that the host has no memory to remember is only added again. */
static entry_id commit(const struct key *key)
{
    entry_id id = own_record_commit();
    struct known *known = malloc(sizeof *known);
    if (!known)
        return id;
    *known = (struct known){.key = *key, .id = id};
    HASH_ADD(hh, added.known, key, sizeof *key, known);
    if (!known->hh.tbl)
        free(known);
    return id;
}

static bool draft_module(const struct module *module)
{
    const char *texts[MODULE_TEXT_COUNT] = {[MODULE_PATH] = module->path,
                                            [MODULE_FILE] = module->file ?: "",
                                            [MODULE_PYTHON_FUNCTION] =
                                                module->python_function ?: ""};
    size_t size = sizeof(struct module_record) + module->build.size;
    for (size_t i = 0; i < MODULE_TEXT_COUNT; i++)
        size += strlen(texts[i]) + 1;
    struct module_record *entry = draft(ENTRY_MODULE, size);
    if (!entry)
        return false;
    entry->build_offset = module->build.offset;
    entry->build_size = module->build.size;
    entry->is_program = module->is_program;
    entry->is_python = module->python_function != NULL;
    char *end = mempcpy(entry->contents, module->build.bytes ?: "", module->build.size);
    for (size_t i = 0; i < MODULE_TEXT_COUNT; i++)
        end = stpcpy(end, texts[i]) + 1;
    return true;
}

static entry_id add_module(const struct module *module)
{
    struct key key = {.frame = {.module = module}, .caller = NO_CALLER};
    return find(&key) ?: draft_module(module) ? commit(&key) : 0;
}

static entry_id add_frame(const struct key *key)
{
    entry_id module = key->frame.module ? add_module(key->frame.module) : 0;
    struct frame_record *entry =
        module || !key->frame.module ? draft(ENTRY_FRAME, sizeof *entry) : NULL;
    if (!entry)
        return 0;
    entry->caller = (entry_id)key->caller;
    entry->module = module;
    entry->offset = key->frame.offset;
    return commit(key);
}

entry_id stack_entries_add(const struct stack *stack)
{
    struct frames frames = stack_frames(stack);
    entry_id id = 0;
    for (size_t i = frames.count; i > 0; i--) {
        struct key key = {.frame = frames.items[i - 1], .caller = id};
        id = find(&key) ?: add_frame(&key);
        if (!id)
            break;
    }
    return id;
}
