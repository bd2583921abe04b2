#include "report/stacks/python.h"

#include "base/hash.h"
#include "config/options.h"
#include "report/io/log.h"
#include "report/stacks/python_code.h"
#include "report/stacks/python_thread.h"

#include <dlfcn.h>
#include <stdlib.h>

static const struct python_layout layouts[] = {
    {.minor = 10,
     .entry = ENTRY_ALWAYS,
     .thread = {.frame = 24, .cframe = 48},
     .cframe = {.frame = 0, .previous = 8},
     .frame = {.code = 32, .previous = 24, .instruction = 96, .entry = 108},
     .code = {.file = 104, .name = 112, .first_line = 40, .line_table = 120, .size = 176},
     .characters = {.ascii = 48, .other = 72}},
    {.minor = 11,
     .entry = ENTRY_FLAG,
     .thread = {.frame = 0, .cframe = 56},
     .cframe = {.frame = 8, .previous = 16},
     .frame = {.code = 32, .previous = 48, .instruction = 56, .entry = 68},
     .code = {.file = 112, .name = 128, .first_line = 72, .line_table = 136, .size = 184},
     .characters = {.ascii = 48, .other = 72}},
    {.minor = 12,
     .entry = ENTRY_SHIM,
     .thread = {.frame = 0, .cframe = 56},
     .cframe = {.frame = 0, .previous = 8},
     .frame = {.code = 0, .previous = 8, .instruction = 56, .entry = 70},
     .code = {.file = 112,
              .name = 128,
              .first_line = 68,
              .line_table = 136,
              .size = 192,
              .version = 92},
     .characters = {.ascii = 40, .other = 56}},
    {.minor = 13,
     .entry = ENTRY_SHIM,
     .thread = {.frame = 72, .cframe = 0},
     .cframe = {.frame = 0, .previous = 0},
     .frame = {.code = 0, .previous = 8, .instruction = 56, .entry = 70},
     .code = {.file = 112,
              .name = 128,
              .first_line = 68,
              .line_table = 136,
              .size = 200,
              .version = 92},
     .characters = {.ascii = 40, .other = 56}},
    {.minor = 14,
     .entry = ENTRY_SHIM,
     .thread = {.frame = 72, .cframe = 0},
     .cframe = {.frame = 0, .previous = 0},
     .frame = {.code = 0, .previous = 8, .instruction = 56, .entry = 74},
     .code = {.file = 112,
              .name = 128,
              .first_line = 68,
              .line_table = 136,
              .size = 208,
              .version = 92},
     .characters = {.ascii = 40, .other = 56}},
    {.minor = 15,
     .entry = ENTRY_SHIM,
     .thread = {.frame = 72, .cframe = 0},
     .cframe = {.frame = 0, .previous = 0},
     .frame = {.code = 0, .previous = 8, .instruction = 56, .entry = 74},
     .code = {.file = 112,
              .name = 128,
              .first_line = 68,
              .line_table = 136,
              .size = 208,
              .version = 92},
     .characters = {.ascii = 40, .other = 56}},
};

static struct interpreter python;

/*
 * Layouts change between alphas and betas. A build that lays objects out otherwise, as the
 * free-threaded ones do, shows itself by the size of its code objects.
 */
static const struct python_layout *layout_of(const char *version, const void *code_type)
{
    char *rest = NULL;
    long minor = strncmp(version, "3.", 2) == 0 ? strtol(version + 2, &rest, 10) : 0;
    if (!rest || strcspn(rest, "ab") < strcspn(rest, " "))
        return NULL;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor == minor &&
            layouts[i].code.size == PYTHON_FIELD(size_t, code_type, TYPE_SIZE))
            return &layouts[i];
    return NULL;
}

struct interpreter python_find(void *(*look_up)(void *, const char *))
{
    const char *(*get_version)(void) = look_up(RTLD_DEFAULT, "Py_GetVersion");
    if (!get_version)
        return (struct interpreter){0};
    struct interpreter found = {
        .version = get_version(),
        .code_type = look_up(RTLD_DEFAULT, "PyCode_Type"),
        .this_thread = look_up(RTLD_DEFAULT, "PyGILState_GetThisThreadState"),
        .is_finalizing =
            look_up(RTLD_DEFAULT, "Py_IsFinalizing") ?: look_up(RTLD_DEFAULT, "_Py_IsFinalizing"),
    };
    if (found.code_type && found.this_thread && found.is_finalizing)
        found.layout = layout_of(found.version, found.code_type);
    return found;
}

void python_adopt(const struct interpreter *found)
{
    python = *found;
    if (python.version && !python.layout && (settings.stacks || profile_is_on()))
        log_warning("stacks show only native frames: this build of Python %.*s is not one that "
                    "gpupool can read (CPython 3.10 to 3.15 with the GIL)",
                    (int)strcspn(python.version, " "), python.version);
}

/* At exit the interpreter frees the states of threads that are still running, but says so first. */
static const void *thread_pointer(const void *object, size_t offset)
{
    const void *pointer = object && !python.is_finalizing() ? python_pointer(object, offset) : NULL;
    return python.is_finalizing() ? NULL : pointer;
}

/* The code is NULL if the frame runs none. */
static struct python_instruction instruction_of(const void *frame)
{
    const struct python_layout *layout = python.layout;
    const char *code = python_pointer(frame, layout->frame.code);
    code -= (uintptr_t)code & 3; /* from 3.14 on, references have tags */
    if (!code || python_pointer(code, OBJECT_TYPE) != python.code_type)
        return (struct python_instruction){0};
    long offset = layout->minor == 10
                      ? 2L * PYTHON_FIELD(int, frame, layout->frame.instruction)
                      : (const char *)python_pointer(frame, layout->frame.instruction) -
                            (code + layout->code.size);
    return (struct python_instruction){.code = code, .offset = offset};
}

/* The result's module is NULL if the frame has nothing to show. */
static struct frame describe(const void *frame)
{
    struct python_instruction instruction = instruction_of(frame);
    return instruction.code ? python_code_frame(python.layout, instruction) : (struct frame){0};
}

static bool is_shim(const void *frame)
{
    return python.layout->entry == ENTRY_SHIM &&
           PYTHON_FIELD(uint8_t, frame, python.layout->frame.entry) >= SHIM_OWNER;
}

struct walk {
    const void *cframe;
    struct found_frame *frames;
    size_t depth, count, positioned;
};

/* The frames so far were run by the native call that has `local` among its variables. */
static void set_positions(struct walk *walk, const void *local)
{
    for (; walk->positioned < walk->count; walk->positioned++)
        walk->frames[walk->positioned].position = (uintptr_t)local;
}

static void take(struct walk *walk, const void *frame)
{
    const struct python_layout *layout = python.layout;
    uint8_t mark = PYTHON_FIELD(uint8_t, frame, layout->frame.entry);
    if (is_shim(frame)) {
        set_positions(walk, frame);
        return;
    }
    struct frame found = walk->count < walk->depth ? describe(frame) : (struct frame){0};
    if (found.module)
        walk->frames[walk->count++] = (struct found_frame){.frame = found, .position = UINTPTR_MAX};
    if (layout->entry == ENTRY_ALWAYS || (layout->entry == ENTRY_FLAG && mark)) {
        set_positions(walk, walk->cframe);
        walk->cframe = thread_pointer(walk->cframe, layout->cframe.previous);
    }
}

static const void *this_thread(void)
{
    const void *thread = python.layout ? python.this_thread() : NULL;
    return thread && !python.is_finalizing() ? thread : NULL;
}

size_t python_unwind(struct found_frame *frames, size_t depth)
{
    const struct python_layout *layout = python.layout;
    const void *thread = this_thread();
    if (!thread || !python_thread_is_readable(layout, thread))
        return 0;
    struct python_top top = python_thread_top(layout, thread);
    struct walk walk = {.cframe = top.cframe, .frames = frames, .depth = depth};
    /* The last frames to fit get their position only from the start of their run. */
    for (const void *frame = python.is_finalizing() ? NULL : top.frame;
         frame && walk.positioned < depth; frame = thread_pointer(frame, layout->frame.previous))
        take(&walk, frame);
    return walk.count;
}

uint64_t python_digest(void)
{
    static _Thread_local const void *readable;
    const struct python_layout *layout = python.layout;
    const void *thread = this_thread();
    uint64_t digest = 1;
    if (!thread || (thread != readable && !python_thread_is_readable(layout, thread)))
        return digest;
    readable = thread;
    const void *frame = python_thread_top(layout, thread).frame;
    for (size_t left = 4 * (size_t)STACK_DEPTH_MAX; frame && left > 0 && !python.is_finalizing();
         left--) {
        struct python_instruction at =
            is_shim(frame) ? (struct python_instruction){0} : instruction_of(frame);
        if (at.code)
            digest = hash_append(digest, python_code_digest(layout, at));
        frame = python_pointer(frame, layout->frame.previous);
    }
    return digest;
}
