#include "report/symbols.h"

#include "config/options.h"
#include "report/workspace.h"

#include <backtrace.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

/* libbacktrace knows the modules that were loaded when it started, and never frees what it read. */
static _Atomic int readings_left = 8;

struct lookup {
    struct frames frames;
    place_visitor *visit;
    void *data;
    const struct frame *frame; /* the one being looked up, and what is known of it */
    const char *symbol;
    bool visited;
};

static void ignore_error(void *data, const char *message, int number)
{
    (void)data;
    (void)message;
    (void)number;
}

static struct backtrace_state *current_tables(void)
{
    static struct backtrace_state *tables;
    static struct load_counts read_at;
    struct load_counts now = module_load_counts();
    if (tables && now.loads == read_at.loads && now.unloads == read_at.unloads)
        return tables;
    /* Old tables are right, if incomplete, until other code takes the place of theirs. */
    if (readings_left <= 0)
        return now.unloads == read_at.unloads ? tables : NULL;
    readings_left--;
    read_at = now;
    return tables = backtrace_create_state(NULL, false, ignore_error, NULL);
}

void symbols_allow_one_more_reading(void)
{
    readings_left++;
}

static void note_symbol(void *data, uintptr_t pc, const char *name, uintptr_t start, uintptr_t size)
{
    (void)pc;
    (void)start;
    (void)size;
    ((struct lookup *)data)->symbol = name;
}

static int visit_place(void *data, uintptr_t pc, const char *file, int line, const char *function)
{
    (void)pc;
    struct lookup *lookup = data;
    const char *name = function ? function : lookup->symbol;
    /* The demangler would also take a function called "f" for the type float. */
    char *readable = name && strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, 0, 0, 0) : NULL;
    lookup->visit(&(struct place){lookup->frame, readable ? readable : name, file, line},
                  lookup->data);
    free(readable);
    lookup->visited = true;
    return 0;
}

static void look_up_frames(struct lookup *lookup, struct backtrace_state *tables)
{
    for (size_t i = 0; i < lookup->frames.count; i++) {
        lookup->frame = &lookup->frames.items[i];
        lookup->symbol = NULL;
        lookup->visited = false;
        if (frame_is_python(lookup->frame)) {
            const struct module *code = lookup->frame->module;
            lookup->visit(&(struct place){lookup->frame, code->python_function, code->path,
                                          (int)lookup->frame->offset},
                          lookup->data);
            continue;
        }
        uintptr_t address = tables ? frame_address(lookup->frame) : 0;
        if (address) {
            backtrace_syminfo(tables, address, note_symbol, ignore_error, lookup);
            backtrace_pcinfo(tables, address, visit_place, ignore_error, lookup);
        }
        if (!lookup->visited)
            visit_place(lookup, address, NULL, 0, NULL);
    }
}

static void look_up_in_current_tables(void *lookup)
{
    look_up_frames(lookup, current_tables());
}

void symbols_visit(struct frames frames, place_visitor *visit, void *data)
{
    struct lookup lookup = {frames, visit, .data = data};
    if (frames.count > 0 && !workspace_run(look_up_in_current_tables, &lookup))
        look_up_frames(&lookup, NULL);
}

bool symbols_is_runtime(const struct place *place)
{
    return !frame_is_python(place->frame) &&
           runtime_owns(place->frame->module, place->function, place->file);
}

/* A frame's last place is the function that the others were inlined into. */
static void note_if_runtime(const struct place *place, void *answer)
{
    *(bool *)answer = symbols_is_runtime(place);
}

/* The runtime's inner functions may have no names, so it ends at the last one that is known. */
struct frames symbols_from_caller(const struct stack *stack)
{
    struct frames all = stack_frames(stack);
    size_t first = all.count ? MIN(all.count - 1, RUNTIME_FRAMES) : 0;
    for (; first > 0; first--) {
        bool found = false;
        symbols_visit((struct frames){&all.items[first - 1], 1}, note_if_runtime, &found);
        if (found)
            break;
    }
    return all.count ? (struct frames){all.items + first, all.count - first} : all;
}

/* Python's frames are counted apart, as a framework puts dozens of native ones before the first. */
struct frames symbols_trim(const struct stack *stack)
{
    struct frames frames = symbols_from_caller(settings.stacks ? stack : NULL);
    size_t count = MIN(frames.count, settings.stacks);
    for (size_t i = 0, python = 0; i < frames.count && python < settings.stacks; i++) {
        if (frame_is_python(&frames.items[i])) {
            python++;
            count = MAX(count, i + 1);
        }
    }
    return (struct frames){frames.items, count};
}

static void note_purpose(const struct place *place, void *data)
{
    *(enum purpose *)data = runtime_purpose_of(place->function);
}

struct runtime_call symbols_runtime_call(const struct stack *stack)
{
    struct frames all = stack_frames(stack);
    struct runtime_call call = {CALL_UNKNOWN, 0};
    while (call.purpose == CALL_UNKNOWN && call.frames < MIN(all.count, RUNTIME_FRAMES))
        symbols_visit((struct frames){&all.items[call.frames++], 1}, note_purpose, &call.purpose);
    return call;
}

struct filter {
    place_visitor *visit;
    void *data;
    bool open;
};

static void pass_from_the_caller_on(const struct place *place, void *data)
{
    struct filter *filter = data;
    filter->open |= !symbols_is_runtime(place);
    if (filter->open)
        filter->visit(place, filter->data);
}

void symbols_visit_shown(struct frames frames, place_visitor *visit, void *data)
{
    symbols_visit(frames, pass_from_the_caller_on, &(struct filter){visit, data, false});
}
