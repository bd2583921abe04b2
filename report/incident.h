/* Misuse and out-of-memory: printed the first time they happen at a place, and then counted. */
#pragma once

#include "report/groups.h"

enum incident_kind {
    INCIDENT_DOUBLE_FREE,
    INCIDENT_STALE_FREE, /* of a block that went with its context */
    INCIDENT_INTERIOR_FREE,
    INCIDENT_WRONG_KIND,
    INCIDENT_INVALID_FREE,
    INCIDENT_OVERFLOW,
    INCIDENT_WRITE_AFTER_FREE,
    INCIDENT_OUT_OF_MEMORY,
};

/* Places to list. Running out of memory can be routine, and must not crowd out misuse. */
enum { MISUSE_LIMIT = 100, OUT_OF_MEMORY_LIMIT = 20, HOLDERS_SHOWN = 3 };

struct incident {
    enum incident_kind kind;
    const char *call;        /* the runtime's name for it; NULL if no call is at fault */
    uint64_t address;        /* the pointer passed, or the first byte that was overwritten */
    struct stack *stack;     /* of the call */
    struct block_info block; /* for out-of-memory, the size and memory asked for */
    struct groups holders;   /* for out-of-memory */
    _Atomic uint64_t count;
};

struct incidents {
    const struct incident *items;
    size_t count;
    uint64_t misuses;  /* repeats and unlisted ones included */
    uint64_t unlisted; /* those that came after their list was full */
};

static inline bool incident_is_misuse(const struct incident *incident)
{
    return incident->kind != INCIDENT_OUT_OF_MEMORY;
}

/* Returns whether the incident is new. Only then is `find_holders` called, unless it is NULL. */
bool incident_report(const struct incident *incident,
                     void (*find_holders)(struct memory memory, struct groups *holders));

/* Those so far. They stay valid, and only their counts change. */
struct incidents incidents_so_far(void);

const char *incident_title(enum incident_kind kind);

/* In the child of a fork. */
void incidents_forget(void);
