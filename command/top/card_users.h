/* The processes that NVML lists on one card, each once. */
#pragma once

#include "base/nvml.h"
#include "report/io/text.h"

struct card_user {
    unsigned id;            /* NVML's */
    unsigned inner_id;      /* that the process has in its own container */
    struct text name;       /* empty unless the ID is known to be one of this container's */
    uint64_t bytes;         /* or NVML_UNKNOWN_BYTES */
    bool computes, is_lone; /* see nvml_lone_process() */
};

struct card_users {
    bool is_known;
    size_t count;
    struct card_user *items; /* the largest first; for the caller to free */
};

/* Can hang, as any call of NVML can. */
struct card_users card_users_read(void *card);
