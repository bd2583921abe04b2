/*
 * Reads places with addr2line and the symbol table. Starting the tool is slow, so one run looks up
 * the frames that any stack has in a module, and the answers are kept.
 */
#include "report/symbols/source_location.h"

#include "report/stacks/stack.h"
#include "report/symbols/addr2line.h"
#include "report/symbols/elf_symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct known {
    struct frame frame;
    char *symbol, *answer; /* either may be NULL */
    UT_hash_handle hh;
};

static struct known *known_frames;

/* Frames of one module that are about to be looked up. */
struct batch {
    const struct module *module;
    size_t count;
    uintptr_t offsets[ADDR2LINE_BATCH];
};

static struct known *find(const struct frame *frame)
{
    struct known *known = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
    HASH_FIND(hh, known_frames, frame, sizeof *frame, known);
    return known;
}

static void add_if_new(const struct frame *frame, void *data)
{
    struct batch *batch = data;
    if (frame->module != batch->module || batch->count == ADDR2LINE_BATCH || find(frame))
        return;
    struct known *known = calloc(1, sizeof *known);
    if (!known)
        return;
    known->frame = *frame;
    HASH_ADD(hh, known_frames, frame, sizeof *frame, known);
    if (known->hh.tbl)
        batch->offsets[batch->count++] = frame->offset;
    else
        free(known);
}

static int compare_offsets(const void *left, const void *right)
{
    uintptr_t a = *(const uintptr_t *)left;
    uintptr_t b = *(const uintptr_t *)right;
    return (a > b) - (a < b);
}

/* The program may be rebuilt while it runs, and then only /proc still has the code that is running.
 */
static const char *file_of(const struct module *module)
{
    static char running[32];
    snprintf(running, sizeof running, "/proc/%d/exe", getpid());
    struct stat own;
    struct stat named;
    bool is_replaced = module->is_program && stat(running, &own) == 0 &&
                       (stat(module->path, &named) != 0 || named.st_ino != own.st_ino);
    return is_replaced ? running : module->file;
}

static void learn_with_its_module(const struct frame *frame)
{
    struct batch batch = {.module = frame->module};
    add_if_new(frame, &batch);
    if (batch.count == 0)
        return;
    stack_visit_every_frame(add_if_new, &batch);
    qsort(batch.offsets, batch.count, sizeof *batch.offsets, compare_offsets);

    char *symbols[ADDR2LINE_BATCH] = {NULL};
    char *answers[ADDR2LINE_BATCH] = {NULL};
    const char *path = file_of(batch.module);
    if (build_is_in_file(&batch.module->build, path)) {
        elf_symbols_find(path, batch.offsets, batch.count, symbols);
        addr2line_ask(path, batch.offsets, batch.count, answers);
    }
    for (size_t i = 0; i < batch.count; i++) {
        struct known *known = find(&(struct frame){batch.module, batch.offsets[i]});
        known->symbol = symbols[i];
        known->answer = answers[i];
    }
}

/* With no line to go by, GNU's addr2line names the nearest symbol, even one that has ended. */
static bool visit_answer(const struct known *known, struct source_location location,
                         location_visitor *visit, void *data)
{
    char *copy = known->answer ? strdup(known->answer) : NULL;
    bool visited = false;
    for (char *rest = copy; addr2line_next_location(&rest, &location); visited = true) {
        if (!location.function || (!location.file && !known->symbol))
            location.function = known->symbol;
        visit(&location, data);
    }
    free(copy);
    return visited;
}

bool source_locations_visit(const struct frame *frame, location_visitor *visit, void *data)
{
    if (!find(frame))
        learn_with_its_module(frame);
    const struct known *known = find(frame);
    if (known && !visit_answer(known, (struct source_location){.frame = frame}, visit, data))
        visit(&(struct source_location){frame, .function = known->symbol}, data);
    return known != NULL;
}
