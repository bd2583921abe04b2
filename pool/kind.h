/* The kinds of memory. Code asks this table, rather than test for a kind. */
#pragma once

#include "config/options.h"
#include "pool/pool.h"

/* gpupool.h gives programs these numbers. */
enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_ARRAY,
    MEMORY_STREAM_ORDERED,
    KIND_COUNT, /* of those with pools and accounts. The rest are only in reports and profiles. */
    MEMORY_VIRTUAL = KIND_COUNT,
    MEMORY_REGISTERED,
    ALL_KIND_COUNT, /* of those in profiles. The rest are only in leak reports. */
    MEMORY_GRAPH = ALL_KIND_COUNT,
    MEMORY_IMPORTED,
    REPORTED_KIND_COUNT
};
#define KIND_NAMES "device, pinned, managed, array or stream-ordered"

/* A bit for each kind. */
typedef unsigned kind_set;
#define KIND_SET(kind) (1U << (kind))
#define NO_KIND 0U
#define EVERY_KIND (~0U)

/* Where a segment came from, and so how it goes back: a row of interpose/driver/source.c. */
enum origin { ORIGIN_DEVICE, ORIGIN_PINNED, ORIGIN_HUGE_PAGES, ORIGIN_MANAGED, ORIGIN_ARRAY };

extern const struct kind {
    const char *name, *title;
    const char *allocate_call, *free_call; /* the runtime's names, which most users know */
    const char *variables;                 /* how the names of its settings start */
    size_t options;                        /* where those are in struct options */
    enum origin origin;                    /* unless a setting chooses another */
    enum carving carving;                  /* unless a setting chooses another */
    unsigned cache_percent;                /* the cache limit, unless a setting gives another */
    enum memory_kind freed_as;             /* the kind whose free call takes it */
    bool takes_checks;                     /* fills, guards and a quarantine */
    bool opens_with_context; /* and bounds the other kinds, which join it at their first use */
    bool
        needs_idle_gpu; /* to go back, and so is not cached where the driver cannot tell idleness */
    bool is_tunable;    /* has a largest size, an arena and splitting among its settings */
    bool counts_calls;  /* that allocate, since its pools see only some of them or none */
    bool is_paged;      /* is on its GPU only while in use there, and never runs out */
    bool has_shapes;    /* is a handle in place of an address, and serves only an equal request */
    bool is_kept_by_driver; /* in a pool of the driver's, which is only told how much to keep */
    bool is_on_gpu;         /* each GPU has its own, which peers can reach and the CPU cannot */
    bool has_flags;         /* of an allocation, each combination of which gets a heap */
    bool has_ipc;           /* which exports a whole segment, and so cannot serve a carved block */
    bool frees_in_stream;   /* where a release waits for no kernel */
} kinds[REPORTED_KIND_COUNT];

/* The pooled kind of that name in any case, or KIND_COUNT. */
enum memory_kind kind_named(const char *name);

static inline struct memory_options *kind_options(enum memory_kind kind, const struct options *all)
{
    return (struct memory_options *)((const char *)all + kinds[kind].options);
}

/* The kind whose limit bounds this one's cache together with its own. */
static inline enum memory_kind kind_bounded_by(enum memory_kind kind)
{
    return kinds[kind].is_on_gpu ? MEMORY_DEVICE : MEMORY_PINNED;
}

/* One GPU's memory of some kind; or all of a kind that is not on a GPU, with 0 for the device. */
struct memory {
    enum memory_kind kind;
    int device;
};

enum { DEVICE_LIMIT = 64, MEMORY_COUNT = KIND_COUNT * DEVICE_LIMIT };

static inline struct memory memory_of(enum memory_kind kind, int device)
{
    return (struct memory){.kind = kind, .device = kinds[kind].is_on_gpu ? device : 0};
}

static inline struct memory memory_bounding(struct memory memory)
{
    return (struct memory){.kind = kind_bounded_by(memory.kind), .device = memory.device};
}

/* Whether the two take from one GPU's memory, or both from the host's. */
static inline bool memory_competes(struct memory one, struct memory other)
{
    return kind_bounded_by(one.kind) == kind_bounded_by(other.kind) && one.device == other.device;
}

/* Below MEMORY_COUNT. */
static inline size_t memory_number(struct memory memory)
{
    return memory.kind * DEVICE_LIMIT + (size_t)memory.device;
}
