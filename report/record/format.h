/*
 * The layout of a profile's record, which docs/record.md specifies. Users keep these files, so a
 * later release may add a type of entry, but needs a new version for any other change.
 */
#pragma once

#include "base/clock.h"
#include "pool/kind.h"
#include "report/record/copy_direction.h"
#include "report/record/framework_state.h"
#include "report/record/timeline.h"

#define RECORD_MAGIC "gpupool\x1a"
#define RECORD_SUFFIX ".record"
#define SNAPSHOT_INFIX ".snapshot" /* before its number */

enum { RECORD_VERSION = 1, RECORD_LIMIT = 64 << 20, RECORD_ALIGNMENT = 8 };

enum ending {
    ENDING_NONE,   /* the process was still running */
    ENDING_EXIT,   /* by exit() or _exit(), where the process presents its own profile */
    ENDING_ABRUPT, /* without exit handlers, as the command found out afterwards */
    ENDING_COUNT
};

/* The start of a record. Entries follow it. */
struct record {
    char magic[8];
    uint32_t version;
    uint32_t length;   /* of this header and the entries that are complete */
    uint64_t checksum; /* set only on disk */
    uint64_t duration;
    uint16_t ending;
    uint16_t is_withdrawn; /* from /dev/shm, where the process may be unable to remove it */
    uint16_t is_crowded;   /* some stacks were left out, to keep to the limits */
    uint16_t incomplete;   /* the host ran out of memory */
};

enum entry_type {
    ENTRY_PROCESS,
    ENTRY_MODULE,
    ENTRY_FRAME,
    ENTRY_SPACE,
    ENTRY_SAMPLE,
    ENTRY_FAILURE,
    ENTRY_POST_MORTEM,
    ENTRY_FRAMEWORK,
    ENTRY_TYPE_COUNT
};

struct entry {
    uint32_t type;
    uint32_t size; /* with this header, and a multiple of RECORD_ALIGNMENT */
};

/* Entries of each type are numbered from 1, and 0 stands for none. They refer only backwards. */
typedef uint32_t entry_id;

enum process_text {
    PROCESS_HOST,
    PROCESS_JOB,
    PROCESS_PREFIX,
    PROCESS_PROGRAM,
    PROCESS_TEXT_COUNT
};

#define NO_RANK (-1)

struct process_record {
    struct entry entry;
    uint64_t started; /* on the real-time clock */
    int64_t rank;
    uint32_t id;
    uint32_t argument_count;
    char texts[]; /* those of enum process_text and then the arguments, each with its terminator */
};

enum module_text { MODULE_PATH, MODULE_FILE, MODULE_PYTHON_FUNCTION, MODULE_TEXT_COUNT };

struct module_record {
    struct entry entry;
    uint16_t build_offset, build_size;
    uint16_t is_program, is_python;
    char contents[]; /* the bytes of the build, and then the texts */
};

/* Stacks that have their outer frames in common share those entries. */
struct frame_record {
    struct entry entry;
    entry_id caller, module;
    uint64_t offset;
};

enum { MOMENT_LIMIT = 64 };

/* An interval of the run, and the instant in it at which a space was fullest. */
struct moment {
    uint64_t start, time, bytes;
    uint64_t serial; /* rises each time that any moment moves to a new instant */
    uint64_t column; /* in each sample's history */
};

/* See moments.h. */
struct moments {
    uint64_t serial;    /* the newest moment's */
    uint64_t bytes;     /* live now */
    uint64_t end;       /* of the newest interval */
    struct moment peak; /* of the whole run */
    uint64_t count;
    struct moment of[MOMENT_LIMIT]; /* oldest first */
};

enum { HOST_SPACE = DEVICE_LIMIT, SPACE_COUNT };

#define UNKNOWN_BYTES UINT64_MAX

/* All kinds of memory on one GPU, or on the host. Each has its own peak. */
struct space_record {
    struct entry entry;
    uint64_t number;
    uint8_t uuid[16];
    uint64_t free_bytes;  /* that the process could still have allocated */
    uint64_t unexplained; /* the most that the process was seen to use of the card besides */
    struct moments moments;
    /* A kind's series includes the kinds before it, so that their peaks stack up to the total's. */
    struct timeline timeline;
};

static inline size_t space_of(struct memory memory)
{
    return kinds[memory.kind].is_on_gpu ? (size_t)memory.device : HOST_SPACE;
}

static inline size_t bytes_of_kind(const struct levels *levels, enum memory_kind kind)
{
    return levels->of[kind] - (kind > 0 ? levels->of[kind - 1] : 0);
}

#define SHORT_LIFE (100 * MILLISECOND)

enum measure {
    PEAK_BYTES,
    PEAK_BLOCKS,
    ALLOCATIONS,
    ALLOCATED_BYTES,
    SHORT_LIVED,
    CALL_TIME,
    LEFT_BYTES,
    LEFT_BLOCKS,
    COPIES,
    COPIED_BYTES,
    COPY_TIME,
    MEASURE_COUNT
};

/* Blocks that went with their context. */
struct loss {
    uint64_t bytes, blocks;
};

enum sample_type {
    SAMPLE_BLOCKS, /* of the driver's, except those that a framework has put tensors in */
    SAMPLE_COPIES,
    SAMPLE_TENSORS,
    SAMPLE_CACHE, /* what no tensor uses of a framework's blocks; it has bytes, but no blocks */
    SAMPLE_TYPE_COUNT
};

/* The figures of one stack, for one memory or for one direction of copies. */
struct sample_record {
    struct entry entry;
    entry_id frame; /* the innermost */
    uint8_t type, direction, kind, device;
    uint64_t values[MEASURE_COUNT]; /* LEFT_BYTES and LEFT_BLOCKS are those that are live */
    struct loss released, reset;
    uint64_t serial;    /* of the newest moment of which the sample has taken its share */
    uint64_t history[]; /* MOMENT_LIMIT columns, if the sample is in a space */
};

/* Copies are in no space, and nor are the kinds that only leak reports have. */
static inline bool sample_is_in_space(const struct sample_record *sample)
{
    return sample->type != SAMPLE_COPIES && sample->kind < ALL_KIND_COUNT;
}

struct holder {
    uint64_t sample, bytes;
};

/* An allocation that ran out of memory. */
struct failure_record {
    struct entry entry;
    entry_id frame;
    uint16_t kind, device;
    uint64_t time, size;
    struct holder holders[]; /* the samples that had memory in that space then */
};

static inline size_t failure_holder_count(const struct failure_record *failure)
{
    return (failure->entry.size - sizeof *failure) / sizeof *failure->holders;
}

/* The tensors of one sample that keep mostly unused segments from going back to the driver. */
struct pinning {
    uint64_t sample, bytes, unused;
};

/* What a card held apart from the profile's samples. Any of its bytes may be UNKNOWN_BYTES. */
struct card_use {
    uint64_t total, free;
    uint64_t own, pool_cache; /* the process's use by NVML, and the cache that pools hold in that */
    uint32_t neighbour_count, largest_neighbour; /* a process ID, or 0 */
};

/* The circumstances of the failure that comes before it. */
struct post_mortem_record {
    struct entry entry;
    uint32_t framework;   /* that gave up; NO_FRAMEWORK if the program itself called the driver */
    uint32_t was_refused; /* by the driver, which a framework at its own limit does not ask */
    struct card_use card;
    uint64_t largest_hole; /* in the frameworks' caches; or UNKNOWN_BYTES */
    struct pinning pinnings[];
};

static inline size_t post_mortem_pinning_count(const struct post_mortem_record *post_mortem)
{
    return (post_mortem->entry.size - sizeof *post_mortem) / sizeof *post_mortem->pinnings;
}

/* A later entry for the same framework replaces this one. */
struct framework_record {
    struct entry entry;
    uint32_t framework, state;
};
