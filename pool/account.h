/*
 * One memory, a device's or the host's, shared by every context that allocates from it; and what
 * the settings mean for its pools. There is no CUDA here, so that a replay follows the same policy.
 */
#pragma once

#include "config/options.h"
#include "pool/pool.h"
#include "report/stats.h"
#include "report/text.h"

enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED };
enum { DEVICE_LIMIT = 64, PINNED_ACCOUNT = DEVICE_LIMIT, ACCOUNT_COUNT };

struct account {
    int device; /* or PINNED_DEVICE */
    enum memory_kind kind;
    const struct options *settings;       /* NULL until the account is opened */
    const struct memory_options *options; /* their part for this kind */
    size_t capacity;
    size_t max_pooled; /* 0 if pooling is off */
    size_t arena;      /* for each pool; or 0 */
    size_t pending_limit;
    struct budget budget;
    struct stats stats;
    struct quarantined *quarantine; /* oldest first */
    size_t quarantine_bytes;
};

static inline size_t account_number(int device)
{
    return device == PINNED_DEVICE ? PINNED_ACCOUNT : (size_t)device;
}

/* `device` may be PINNED_DEVICE. */
void account_open(struct account *account, const struct options *with, int device, size_t capacity);

void account_init_pool(struct account *account, struct pool *pool, struct index *index);
