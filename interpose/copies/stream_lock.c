#include "interpose/copies/stream_lock.h"

#include "base/futex.h"
#include "base/hash.h"
#include "base/hints.h"
#include "base/thread.h"
#include "interpose/driver/driver.h"
#include "interpose/state/state.h"

#include <errno.h>
#include <limits.h>

/* The legacy stream has the first bucket to itself, as the per-thread streams have the second. */
enum { LEGACY_BUCKET, PER_THREAD_BUCKET, OTHER_BUCKETS, BUCKET_COUNT = 32, CACHE_LINE = 64 };

struct stream_facts {
    CUstream handle;
    CUcontext context; /* NULL if the driver does not say */
    bool is_blocking;
};

static struct {
    atomic_bool is_taken;
    _Atomic uint32_t turn; /* a futex, which is odd while calls are held back */
    _Atomic(CUstream) handle;
    _Atomic(CUcontext) context;
    atomic_bool is_blocking;
    struct {
        _Alignas(CACHE_LINE) atomic_uint calls; /* that have entered */
    } buckets[BUCKET_COUNT];
} lock;
RESET_IN_CHILD(lock);

static _Thread_local bool is_holder;

static size_t bucket_of(CUstream stream)
{
    if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
        return stream == CU_STREAM_LEGACY ? LEGACY_BUCKET : PER_THREAD_BUCKET;
    return OTHER_BUCKETS + hash_append(0, (uintptr_t)stream) % (BUCKET_COUNT - OTHER_BUCKETS);
}

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    driver.cuCtxGetCurrent(&context);
    return context;
}

/* NULL for an unknown address and for stream-ordered memory, whose frees do not wait. */
RARE static CUcontext owner_of(uint64_t address)
{
    CUcontext owner = NULL;
    driver.cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_CONTEXT},
                                  &(void *){&owner}, address);
    return owner;
}

static bool may_be_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return driver.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* Asking about a stream would invalidate its capture, and what it captures follows no copy. */
static struct stream_facts facts_of(CUstream stream)
{
    if (bucket_of(stream) < OTHER_BUCKETS)
        return (struct stream_facts){
            .handle = stream, .context = current_context(), .is_blocking = true};
    if (may_be_capturing(stream))
        return (struct stream_facts){.handle = stream};
    CUcontext context = NULL;
    unsigned flags = 0;
    CUresult result =
        driver.cuStreamGetCtx(stream, &context) ?: driver.cuStreamGetFlags(stream, &flags);
    return (struct stream_facts){.handle = stream,
                                 .context = result == CUDA_SUCCESS ? context : NULL,
                                 .is_blocking = !(flags & CU_STREAM_NON_BLOCKING)};
}

/* Whether work in a stream of another thread's is ordered with the holder's. */
RARE static bool follows_holder(CUstream handle)
{
    struct stream_facts stream = facts_of(handle);
    if (stream.context != lock.context)
        return false;
    if (stream.handle == CU_STREAM_LEGACY || lock.handle == CU_STREAM_LEGACY)
        return stream.is_blocking && lock.is_blocking;
    return stream.handle == lock.handle && stream.handle != CU_STREAM_PER_THREAD;
}

/* A bucket has several streams, so it may count a call that would not follow the holder. */
static bool has_calls_that_follow(struct stream_facts holder)
{
    size_t own = bucket_of(holder.handle);
    for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        bool follows = own == LEGACY_BUCKET || (bucket == LEGACY_BUCKET && holder.is_blocking) ||
                       (bucket == own && own != PER_THREAD_BUCKET);
        if (follows && lock.buckets[bucket].calls > 0)
            return true;
    }
    return false;
}

static void end_turn(void)
{
    lock.turn++;
    futex_wake(&lock.turn, INT_MAX);
}

/* A call counts itself before it reads the turn, so the holder sees it or it sees the holder. */
static bool begin_turn(struct stream_facts holder)
{
    if (has_calls_that_follow(holder))
        return false;
    lock.turn++;
    if (!has_calls_that_follow(holder))
        return true;
    end_turn();
    return false;
}

static void give_up(void)
{
    is_holder = false;
    lock.is_taken = false;
}

bool stream_lock_take(CUstream stream)
{
    struct stream_facts holder = facts_of(stream);
    if (!holder.context || holder.context != current_context() ||
        atomic_exchange(&lock.is_taken, true))
        return false;
    is_holder = true;
    lock.handle = holder.handle;
    lock.context = holder.context;
    lock.is_blocking = holder.is_blocking;
    uint64_t deadline = clock_nanoseconds() + STREAM_LOCK_TIMEOUT;
    while (!begin_turn(holder)) {
        if (clock_nanoseconds() > deadline) {
            give_up();
            return false;
        }
        thread_relax();
    }
    return true;
}

void stream_lock_drop(void)
{
    end_turn();
    give_up();
}

/*
 * A thread with a claim or the state's lock waits for no other: see state_wait(). A host function
 * may be just what the copy is waiting for.
 */
static bool must_look(uint32_t turn)
{
    return turn % 2 == 1 && !is_holder && this_thread.claims == 0 && !state_is_interrupted() &&
           !driver_is_in_callback();
}

/* A call waits for one turn at most. If it queues work, the next holder has to let it finish. */
RARE static void await_end_of(uint32_t turn)
{
    int saved_errno = errno;
    while (lock.turn == turn)
        futex_wait(&lock.turn, turn, NULL);
    errno = saved_errno;
}

static void await_turn_in(CUstream stream)
{
    uint32_t turn = lock.turn;
    if (must_look(turn) && follows_holder(stream))
        await_end_of(turn);
}

void stream_lock_before_destroying(CUstream stream)
{
    if (stream && stream == lock.handle)
        await_turn_in(stream);
}

void stream_lock_before_freeing_array(void)
{
    uint32_t turn = lock.turn;
    if (must_look(turn) && current_context() == lock.context)
        await_end_of(turn);
}

void stream_lock_before_freeing(uint64_t address)
{
    uint32_t turn = lock.turn;
    if (must_look(turn) && owner_of(address) == lock.context)
        await_end_of(turn);
}

void stream_lock_enter(CUstream stream)
{
    lock.buckets[bucket_of(stream)].calls++;
    await_turn_in(stream);
}

void stream_lock_leave(CUstream stream)
{
    lock.buckets[bucket_of(stream)].calls--;
}
