/* A CUDA context and the pools of its memory. */
#pragma once

#include "interpose/account.h"
#include "interpose/driver.h"
#include "interpose/fences.h"
#include "interpose/shared_wait.h"
#include "report/groups.h"

enum {
    PINNED_FLAGS =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED,
    DEVICE_HEAP = PINNED_FLAGS + 1, /* after a pinned heap for each combination of flags */
    HEAP_COUNT,
    PEER_LIMIT = 32,
};

/* The bits of a block's tag. Its note is the stack of its allocation. */
enum { TAG_SYNC_MEMOPS = 1, TAG_GUARDED = 2, TAG_IDENTIFIED = 4 };

/* The bits of a segment's. With the second, the driver's answer is not each block's. */
enum { SEGMENT_HUGE = 1, SEGMENT_SYNC_MEMOPS = 2 };

/* A pool, and where its segments come from. */
struct heap {
    struct pool pool;
    struct context *context;
    struct account *account;
    size_t reserved; /* its part of the budget's reserved bytes */
    bool needs_prealloc;
};

/* Handles are reused, even across a reset. IDs never are, so they are the key to a cache. */
typedef unsigned long long context_id;
#define NO_CONTEXT ((context_id)-1)

/* The frees that have not waited: see defer.c. Each has a ticket, counted from 1. */
struct deferral {
    uint64_t tickets, settled;
    size_t batch_blocks, batch_bytes; /* since the last poll */
    uint64_t early_polls;
    unsigned pollers; /* 0 or 1; that thread alone may change the fences */
    struct fences fences;
};

struct context {
    CUcontext handle;
    context_id id;
    struct context *next;
    size_t peer_count;
    struct context *peers[PEER_LIMIT]; /* those that have been given access to its memory */
    struct shared_wait wait;
    struct heap heaps[HEAP_COUNT];
    struct deferral deferral;
    struct stream *kept_streams;
    unsigned kept_stream_count;
};

#define FOR_EACH_HEAP(context, name) \
    for (struct heap * (name) = (context)->heaps; (name) < (context)->heaps + HEAP_COUNT; (name)++)

static inline struct heap *heap_of(const struct segment *segment)
{
    _Static_assert(offsetof(struct heap, pool) == 0, "a pool's address is its heap's");
    return (struct heap *)segment->pool;
}

static inline unsigned heap_number(const struct heap *heap)
{
    return (unsigned)(heap - heap->context->heaps);
}

static inline size_t heap_peer_count(const struct heap *heap)
{
    return heap->account->kind == MEMORY_DEVICE ? heap->context->peer_count : 0;
}

/* Without the lock. Makes a call with a context current, which the caller knows to exist. */
CUresult context_run(CUcontext handle, CUresult (*call)(void *), void *argument);

/* All the rest need the lock. A green context's ID finds the primary one that owns its memory. */
struct context *context_find(context_id id);
struct heap *context_find_heap(context_id id, unsigned heap);

/* Finds the current context, whose ID is `id`, or drops the lock to record it. May be NULL. */
struct context *context_learn(context_id id);
struct context *context_learn_current(void);

/*
 * Drops the lock, and makes a call of the pool's own in `context`, which no teardown can destroy
 * meanwhile. The call must not empty the cache, as that would wait for it.
 */
CUresult context_borrow(const struct context *context, CUresult (*call)(void *), void *argument);

/* Drops the records of a context that the driver has destroyed. `fate` is its live blocks'. */
void context_forget(struct context *context, enum fate fate);

/* Forgets which IDs were green contexts; those that still exist are learnt again. */
void context_forget_aliases(void);

void context_remove_peer(struct context *owner, const struct context *peer);
