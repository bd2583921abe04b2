/* A CUDA context and the pools of its memory. */
#pragma once

#include "interpose/driver/current.h"
#include "interpose/driver/fences.h"
#include "interpose/driver/marker.h"
#include "interpose/driver/ring.h"
#include "interpose/driver/shared_wait.h"
#include "interpose/state/state.h"
#include "pool/heap.h"

enum { PEER_LIMIT = 32 };

/* The bits of a block's tag; the higher ones are forks.h's. */
enum {
    TAG_SYNC_MEMOPS = 1,
    TAG_GUARDED = 2,
    TAG_IDENTIFIED = 4,
    TAG_VIEWED = 8,
    TAG_POSSIBLY_FREED = 16,
    TAG_BITS = 5
};

/* A segment's tag, once the driver's answer for that attribute is no longer each block's. */
enum { SEGMENT_SYNC_MEMOPS = 1 };

/* The frees that have not waited: see defer.c. Each has a ticket, counted from 1. */
struct deferral {
    uint64_t tickets, settled;
    size_t batch_blocks, batch_bytes; /* since the last poll */
    uint64_t early_polls;
    unsigned pollers; /* 0 or 1; that thread alone may change the fences */
    struct fences fences;
};

/* The ring for staged copies, which only the thread that has taken it may look at: see rings.h. */
struct staging {
    struct ring ring;
    bool is_taken, is_open;
    uint64_t last_used, retry_at; /* on clock_roughly() */
};

/* See claim.h. */
enum claim {
    CLAIM_WAIT, /* for a call that would invalidate a capture: a capture or a teardown waits */
    CLAIM_USE,  /* for any other: only a teardown waits */
};

/* How a context's device memory goes back to the driver: see release.h. */
enum route { ROUTE_UNKNOWN, ROUTE_OPENING, ROUTE_STREAM, ROUTE_WAITING };

struct context {
    CUcontext handle;
    context_id id;
    struct context *next;
    unsigned claims[CLAIM_USE + 1];
    struct markers markers;
    size_t peer_count;
    struct context *peers[PEER_LIMIT]; /* those that have been given access to its memory */
    struct shared_wait wait;
    struct heap heaps[KIND_COUNT];
    unsigned releasers[KIND_COUNT]; /* threads that are returning segments to the driver */
    struct deferral deferral;
    size_t unpooled_count; /* while it is 0, a teardown need not walk the index for such blocks */
    enum route route;
    CUstream release_stream;
    struct stream *kept_streams;
    unsigned kept_stream_count;
    struct staging staging;
};

static inline size_t heap_peer_count(const struct heap *heap)
{
    return heap_kind(heap)->is_on_gpu ? heap->context->peer_count : 0;
}

/* The first of the context's heaps in the account. NULL if it has none, or is NULL itself. */
static inline struct heap *context_heaps_in(struct context *context, const struct account *account)
{
    struct heap *first = context ? &context->heaps[account->memory.kind] : NULL;
    return first && first->account == account ? first : NULL;
}

static inline bool context_is_claimed(const struct context *context)
{
    return context->claims[CLAIM_WAIT] > 0 || context->claims[CLAIM_USE] > 0;
}

/* NULL if the process has no context on record. */
NEEDS_LOCK struct context *context_first(void);

/* The body must keep the lock. */
#define FOR_EACH_CONTEXT(name) \
    for (struct context * (name) = context_first(); (name); (name) = (name)->next)

NEEDS_LOCK void context_add(struct context *context);
NEEDS_LOCK void context_remove(struct context *context);

/* Frees a context that has been removed, unless a thread still has a claim on it. */
NEEDS_LOCK void context_free(struct context *context);

/* A green context's ID finds the primary one that owns its memory. */
NEEDS_LOCK struct context *context_find(context_id id);
NEEDS_LOCK struct context *context_with_handle(CUcontext handle);

/* The lowest ID of a context from `least` on, or NO_CONTEXT. */
NEEDS_LOCK context_id context_id_from(context_id least);

/* The body may drop the lock. Until it does, the context exists. */
#define FOR_EACH_CONTEXT_ID(name)                                    \
    for (context_id name = context_id_from(0); (name) != NO_CONTEXT; \
         (name) = context_id_from((name) + 1))

/* Notes that `id` is a green context of `owner`. */
NEEDS_LOCK void context_add_alias(context_id id, struct context *owner);

/* Forgets which IDs were green contexts; those that still exist are learnt again. */
NEEDS_LOCK void context_forget_aliases(void);

void context_remove_peer(struct context *owner, const struct context *peer);
