/* What the running profiled processes hold, from their records in /dev/shm. */
#pragma once

#include "base/nvml.h"
#include "command/top/node.h"
#include "report/io/text.h"

/* One process's memory on one GPU, or on the host. */
struct holding {
    struct node *node;
    unsigned id;
    struct sentence arguments;
    struct sentence failure; /* its latest out-of-memory error in the space; or empty */
    size_t space;            /* as the process numbers it */
    struct nvml_uuid uuid;   /* empty for the host, or if it is not known */
    uint64_t peak_bytes;
    uint64_t free_bytes; /* or UNKNOWN_BYTES */
    double filling_rate; /* of the lines that keep rising and can fill the space */
    struct holding *next;
};

/* Slow when it first meets a program, whose symbols it reads. Only one thread may call it. */
struct holding *holdings_read(void);

void holdings_sort(struct holding **list, enum order order);
void holdings_free(struct holding *list);
