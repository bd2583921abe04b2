/* Each native call of the interpreter has a cframe or a shim, on the stack of the calling thread.
 */
#include "report/stacks/python_thread.h"

#include "report/stacks/probe.h"
#include "report/stacks/thread_stack.h"
#include "report/stacks/unwind.h"

#include <sys/param.h>

enum { WINDOW_SIZE = 1024, RUN_LIMIT = 1000000 };

/* A copy of the memory up to a frame's header, which usually has the frame's callers in it too. */
struct window {
    uintptr_t start, end;
    char bytes[WINDOW_SIZE];
};

/* Another thread may be changing the field. */
static const void *pointer_now(const void *object, size_t offset)
{
    return (const void *)word_at((uintptr_t)object + offset); // NOLINT(performance-no-int-to-ptr)
}

static const char *header_of(struct window *window, uintptr_t frame, size_t size)
{
    if (frame < window->start || frame > window->end || size > window->end - frame) {
        window->end = frame + size;
        window->start = MAX(frame - frame % PROBE_PAGE, window->end - WINDOW_SIZE);
        if (window->start > frame ||
            !probe_copy(window->bytes, window->start, window->end - window->start))
            return NULL;
    }
    return window->bytes + (frame - window->start);
}

/* Until the shim has been found, the frames may be those of a thread that is freeing them. */
static bool leads_to_own_shim(const struct python_layout *layout, uintptr_t frame)
{
    static struct window window;
    window.start = window.end = 0;
    for (size_t count = 0; frame && count < RUN_LIMIT; count++) {
        if (thread_stack_end_above(frame))
            return true;
        const char *header = header_of(&window, frame, layout->frame.entry + 1U);
        if (!header)
            return false;
        if (PYTHON_FIELD(uint8_t, header, layout->frame.entry) >= SHIM_OWNER)
            return unwind_finds_variable(frame);
        frame = PYTHON_FIELD(uintptr_t, header, layout->frame.previous);
    }
    return false;
}

/* In 3.10 a call that is returning gives up its cframe before its frame, which has then ended. */
static bool is_executing(const struct python_layout *layout, const void *frame)
{
    enum { EXECUTING = 0 };
    return frame &&
           probe_is_readable(&(struct probe){0}, (uintptr_t)frame, layout->frame.entry + 1U) &&
           PYTHON_FIELD(int8_t, frame, layout->frame.entry) == EXECUTING;
}

static struct python_top read_top(const struct python_layout *layout, const void *thread)
{
    return (struct python_top){
        .frame = layout->thread.frame ? pointer_now(thread, layout->thread.frame) : NULL,
        .cframe = layout->thread.cframe ? pointer_now(thread, layout->thread.cframe) : NULL};
}

bool python_thread_is_readable(const struct python_layout *layout, const void *thread)
{
    size_t size = MAX(layout->thread.frame, layout->thread.cframe) + sizeof(void *);
    return probe_is_readable(&(struct probe){0}, (uintptr_t)thread, size);
}

struct python_top python_thread_top(const struct python_layout *layout, const void *thread)
{
    struct python_top top = read_top(layout, thread);
    if (layout->thread.cframe && !unwind_finds_variable((uintptr_t)top.cframe))
        return (struct python_top){0};
    if (top.cframe && !layout->thread.frame)
        return (struct python_top){.frame = python_pointer(top.cframe, layout->cframe.frame),
                                   .cframe = top.cframe};

    bool is_own = layout->entry == ENTRY_SHIM ? leads_to_own_shim(layout, (uintptr_t)top.frame)
                                              : is_executing(layout, top.frame);
    struct python_top now = read_top(layout, thread);
    return is_own && now.frame == top.frame && now.cframe == top.cframe ? top
                                                                        : (struct python_top){0};
}
