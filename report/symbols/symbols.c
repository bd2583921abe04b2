#include "report/symbols/symbols.h"

#include "config/options.h"
#include "report/symbols/symbolizer_stack.h"

#include <sys/param.h>

struct lookup {
    struct frames frames;
    location_visitor *visit;
    void *data;
};

static void look_up_frames(const struct lookup *lookup, bool on_symbolizer_stack)
{
    for (size_t i = 0; i < lookup->frames.count; i++) {
        const struct frame *frame = &lookup->frames.items[i];
        const struct module *code = frame->module;
        if (frame_is_python(frame))
            lookup->visit(&(struct source_location){.frame = frame,
                                                    .function = code->python_function,
                                                    .file = *code->path ? code->path : NULL,
                                                    .line = (int)frame->offset},
                          lookup->data);
        else if (!on_symbolizer_stack || !code ||
                 !source_locations_visit(frame, lookup->visit, lookup->data))
            lookup->visit(&(struct source_location){.frame = frame}, lookup->data);
    }
}

static void look_up_on_symbolizer_stack(void *lookup)
{
    look_up_frames(lookup, true);
}

void symbols_visit(struct frames frames, location_visitor *visit, void *data)
{
    struct lookup lookup = {.frames = frames, .visit = visit, .data = data};
    if (frames.count > 0 && !symbolizer_stack_run(look_up_on_symbolizer_stack, &lookup))
        look_up_frames(&lookup, false);
}

bool symbols_is_runtime(const struct source_location *location)
{
    return !frame_is_python(location->frame) &&
           runtime_owns(location->frame->module, location->function, location->file);
}

/* A frame's last location is the function that the others were inlined into. */
static void note_if_runtime(const struct source_location *location, void *answer)
{
    *(bool *)answer = symbols_is_runtime(location);
}

static bool look_up_if_runtime(const struct frame *frame, void *unused)
{
    (void)unused;
    bool found = false;
    symbols_visit((struct frames){.items = frame, .count = 1}, note_if_runtime, &found);
    return found;
}

/* The runtime's inner functions may have no names, so it ends at the last one that is known. */
struct frames symbols_skip_runtime(const struct stack *stack, frame_test *is_runtime, void *data)
{
    struct frames all = stack_frames(stack);
    size_t first = all.count ? MIN(all.count - 1, RUNTIME_FRAMES) : 0;
    while (first > 0 && !is_runtime(&all.items[first - 1], data))
        first--;
    return all.count ? (struct frames){.items = all.items + first, .count = all.count - first}
                     : all;
}

struct frames symbols_from_caller(const struct stack *stack)
{
    return symbols_skip_runtime(stack, look_up_if_runtime, NULL);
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
    return (struct frames){.items = frames.items, .count = count};
}

static void note_purpose(const struct source_location *location, void *data)
{
    *(enum purpose *)data = runtime_purpose_of(location->function);
}

struct runtime_call symbols_runtime_call(const struct stack *stack)
{
    struct frames all = stack_frames(stack);
    struct runtime_call call = {.purpose = CALL_UNKNOWN};
    while (call.purpose == CALL_UNKNOWN && call.frames < MIN(all.count, RUNTIME_FRAMES))
        symbols_visit((struct frames){.items = &all.items[call.frames++], .count = 1}, note_purpose,
                      &call.purpose);
    return call;
}

struct filter {
    location_visitor *visit;
    void *data;
    bool open;
};

static void pass_from_the_caller_on(const struct source_location *location, void *data)
{
    struct filter *filter = data;
    filter->open |= !symbols_is_runtime(location);
    if (filter->open)
        filter->visit(location, filter->data);
}

void symbols_visit_shown(struct frames frames, location_visitor *visit, void *data)
{
    symbols_visit(frames, pass_from_the_caller_on, &(struct filter){.visit = visit, .data = data});
}
