#include "command/traces/walk.h"

#include "command/common/command.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <uthash.h>
#include <utlist.h>

/* The size of a memory in a trace that does not give it. */
#define USUAL_CAPACITY ((size_t)80 << 30)

struct walk_block {
    uint64_t id;
    struct walk_context *context;
    size_t bytes, slot;
    struct memory memory;
    struct walk_block *prev, *next; /* in its context; or spare, when it keeps only its slot */
    UT_hash_handle hh;
};

struct walk_context {
    uint64_t id;
    struct walk_block *blocks;
    UT_hash_handle hh;
};

FILE *walk_open(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        log_to_stderr("cannot read %s: %s", path, strerror(errno));
    return file;
}

static struct usage *usage_of(struct walk *walk, struct memory memory, size_t capacity)
{
    struct usage *usage = &walk->usage[memory_number(memory)];
    if (!usage->capacity)
        *usage = (struct usage){
            .capacity = capacity ?: USUAL_CAPACITY, .is_assumed = !capacity, .memory = memory};
    return usage;
}

static void count_stock(struct walk *walk, struct memory memory, size_t change)
{
    footprint_add(&walk->usage[memory_number(memory)].stock, change);
    if (!kinds[memory.kind].is_paged)
        footprint_add(&walk->joint_stock[memory_number(memory_bounding(memory))], change);
}

static struct walk_context *find_context(const struct walk *walk, uint64_t id)
{
    struct walk_context *context = NULL;
    HASH_FIND(hh, walk->contexts, &id, sizeof id, context);
    return context;
}

static struct walk_context *open_context(struct walk *walk, uint64_t id)
{
    struct walk_context *context = find_context(walk, id);
    if (context)
        return context;
    context = must(calloc(1, sizeof *context));
    context->id = id;
    HASH_ADD(hh, walk->contexts, id, sizeof id, context);
    walk->most_contexts = MAX(walk->most_contexts, HASH_COUNT(walk->contexts));
    return context;
}

static void add_block(struct walk *walk)
{
    const struct trace_row *row = &walk->row;
    struct walk_block *block = walk->spare;
    walk->slot = block ? block->slot : walk->slot_count++;
    if (block)
        LL_DELETE(walk->spare, block);
    else
        block = must(malloc(sizeof *block));
    *block = (struct walk_block){.id = row->serial,
                                 .context = open_context(walk, row->context),
                                 .bytes = row->bytes,
                                 .slot = walk->slot,
                                 .memory = row->memory};
    HASH_ADD(hh, walk->live, id, sizeof block->id, block);
    DL_APPEND(block->context->blocks, block);

    struct usage *usage = usage_of(walk, row->memory, 0);
    usage->calls++;
    usage->requested += row->bytes;
    count_stock(walk, row->memory, size_round(row->bytes));
}

static void remove_block(struct walk *walk, struct walk_block *block)
{
    struct usage *usage = usage_of(walk, block->memory, 0);
    usage->requested -= block->bytes;
    count_stock(walk, block->memory, -size_round(block->bytes));
    HASH_DELETE(hh, walk->live, block); // NOLINT(clang-analyzer-core.NullDereference)
    DL_DELETE(block->context->blocks, block);
    LL_PREPEND(walk->spare, block);
}

/* `context` may be NULL. */
static void remove_context(struct walk *walk, struct walk_context *context)
{
    if (!context)
        return;
    while (context->blocks)
        remove_block(walk, context->blocks);
    HASH_DELETE(hh, walk->contexts, context);
    free(context);
}

static bool complain_of_repeat(struct walk *walk)
{
    struct csv *csv = &walk->reader.csv;
    if (walk->reader.is_rmm)
        return csv_complain(csv, "block %#" PRIx64 " is already allocated", walk->row.serial);
    return csv_complain(csv, "block %" PRIu64 " is already allocated", walk->row.serial);
}

/* False if the row is no event. */
static bool match_call(struct walk *walk)
{
    struct trace_row *row = &walk->row;
    struct walk_block *block = NULL;
    HASH_FIND(hh, walk->live, &row->serial, sizeof row->serial, block);
    if (row->op == TRACE_ALLOC && block)
        return complain_of_repeat(walk);
    if (row->op == TRACE_ALLOC) {
        add_block(walk);
    } else if (block) {
        row->memory = block->memory;
        row->bytes = block->bytes;
        walk->slot = block->slot;
        usage_of(walk, block->memory, 0)->calls++;
        remove_block(walk, block);
    } else {
        if (walk->unmatched_frees++ == 0)
            walk->first_unmatched_line = walk->reader.csv.line_number;
        return false;
    }
    return true;
}

bool walk_next(struct walk *walk)
{
    const struct trace_row *row = &walk->row;
    while (trace_read(&walk->reader, &walk->row)) {
        if (row->op == TRACE_MEMORY)
            usage_of(walk, row->memory, row->bytes);
        else if (row->op == TRACE_RESET)
            remove_context(walk, find_context(walk, row->context));
        else if (row->op <= TRACE_FREE && !match_call(walk))
            continue;
        progress_note(&walk->progress, walk->reader.csv.file, ++walk->events);
        return true;
    }
    if (!walk->reader.csv.was_read_before) /* between later passes the line would flicker */
        progress_clear();
    if (walk->unmatched_frees > 0 && !walk->reader.csv.failed && !walk->reader.csv.was_read_before)
        log_to_stderr("%s: ignoring %s of memory that it does not allocate, from line %" PRIu64
                      " on; if it starts in the middle of a run, the peaks leave that memory out",
                      walk->reader.csv.name, text_count(walk->unmatched_frees, "free").chars,
                      walk->first_unmatched_line);
    return false;
}

bool walk_finish(struct walk *walk)
{
    while (walk->contexts)
        remove_context(walk, walk->contexts); // NOLINT(clang-analyzer-unix.Malloc)
    struct walk_block *block = NULL;
    struct walk_block *next = NULL;
    LL_FOREACH_SAFE (walk->spare, block, next)
        free(block);
    return !walk->reader.csv.failed;
}
