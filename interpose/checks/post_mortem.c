#include "interpose/checks/post_mortem.h"

#include "base/thread.h"
#include "interpose/driver/driver.h"
#include "interpose/state/card_use.h"
#include "interpose/state/snapshot.h"
#include "interpose/state/state.h"
#include "report/caches/failures.h"
#include "report/io/log.h"
#include "report/record/profile.h"
#include "report/render/post_mortem_text.h"
#include "report/symbols/library.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Programs catch these errors in loops. */
enum { PRINTED_LIMIT = 3 };

static struct {
    _Atomic uint64_t next_repeat;
    atomic_uint printed;
    struct sentence last_printed;
} errors;
RESET_IN_CHILD(errors);

static _Thread_local bool was_refused;

/* One line of a program may fail at several places inside a library. */
static void print_unless_repeated(struct resolved_profile *resolved)
{
    const struct profile *profile = resolved->profile;
    if (profile->failure_count == 0 || errors.printed >= PRINTED_LIMIT)
        return;
    struct sentence next =
        resolved_profile_failure(resolved, &profile->failures[profile->failure_count - 1]);
    if (strcmp(next.chars, errors.last_printed.chars) == 0)
        return;
    errors.last_printed = next;
    post_mortem_text_log(resolved);
    if (++errors.printed == PRINTED_LIMIT)
        log_warning("later out-of-memory errors are only recorded; the summary will have the last");
}

/* Returns whether the failure is at a new place. */
WITHOUT_LOCK static bool record(const struct failed_request *request)
{
    if (!state_lock_or_give_up())
        return false;
    bool is_new = failures_is_new(request->stack);
    state_unlock();
    uint64_t start = clock_nanoseconds();
    bool is_thorough = is_new || start >= errors.next_repeat;
    struct card_use card = card_use_of(request->memory, is_thorough);
    state_lock();
    failures_note(request, &card, is_thorough);
    state_unlock();
    if (is_thorough)
        errors.next_repeat = clock_next_due(start, LONGEST_POST_MORTEM_PAUSE);
    return is_new;
}

/* A program that calls the driver itself may abort next. A framework's raises an exception. */
WITHOUT_LOCK static void explain(const struct failed_request *request)
{
    static atomic_uint framework_places;
    if (record(request) && (!request->framework || framework_places++ < PRINTED_LIMIT))
        snapshot_profile(print_unless_repeated);
}

/* Without its cache, and with the stream-ordered backend, PyTorch makes one attempt in silence. */
static bool pytorch_reports(struct memory memory)
{
    const char *is_off = secure_getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
    return (profile_framework_state(PYTORCH) & FRAMEWORK_FOLLOWED) &&
           memory.kind != MEMORY_STREAM_ORDERED && (!is_off || strcmp(is_off, "0") == 0);
}

static bool is_a_frameworks_attempt(const struct failed_request *request)
{
    struct frames frames = stack_frames(request->stack);
    for (const struct frame *at = frames.items; at < frames.items + frames.count; at++) {
        if (frame_is_python(at))
            return strstr(at->module->path, CUPY_WRAPPER) != NULL;
        if (at->module && strcmp(basename(at->module->path), PYTORCH_ALLOCATOR) == 0)
            return pytorch_reports(request->memory);
    }
    return false;
}

RARE bool post_mortem_note_refusal(struct memory memory, size_t size, const struct site *site)
{
    if (!profile_is_on() || state_is_interrupted() || (unsigned)memory.device >= DEVICE_LIMIT)
        return true;
    struct failed_request request = {
        .stack = stack_of_allocation(site), .memory = memory, .size = size, .was_refused = true};
    bool is_error = !is_a_frameworks_attempt(&request);
    if (is_error)
        explain(&request);
    else
        was_refused = true;
    stack_release(request.stack);
    return is_error;
}

void post_mortem_note_success(void)
{
    was_refused = false;
}

void post_mortem_note_giving_up(enum framework framework, int device, size_t size,
                                const struct site *site)
{
    if (!driver_is_bound || !profile_is_on() || state_is_interrupted() ||
        (unsigned)device >= DEVICE_LIMIT)
        return;
    int saved_errno = errno;
    int cancellation = thread_defer_cancellation();
    struct failed_request request = {.stack = stack_of_tensor(site),
                                     .memory = memory_of(MEMORY_DEVICE, device),
                                     .size = size,
                                     .framework = framework,
                                     .was_refused = was_refused};
    was_refused = false;
    explain(&request);
    stack_release(request.stack);
    thread_restore_cancellation(cancellation);
    errno = saved_errno;
}
