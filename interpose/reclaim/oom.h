/* When memory runs out: emptying this process's cache, and then its neighbours'. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "pool/kind.h"

#include <stdbool.h>

struct oom {
    enum memory_kind kind;
    CUdevice device; /* CU_DEVICE_INVALID if the call does not say which */
    size_t size;     /* 0 if the call does not say how much it needs */
    int attempts;
    bool was_in_vain;  /* the last attempt to reclaim memory */
    bool is_pending;   /* a neighbour's answer to that attempt */
    size_t free_bytes; /* the driver's figure after the last attempt that was in vain */
    uint64_t deadline;
};

/* If `result` is out-of-memory, reclaims memory and says whether to call again. */
WITHOUT_LOCK bool oom_reclaim(struct oom *oom, CUresult result);

/* The result of `call`, which is repeated while reclaiming memory may help. */
#define RETRY_ON_OOM(call) RETRY_ON_OOM_IN(MEMORY_DEVICE, CU_DEVICE_INVALID, call)
#define RETRY_ON_OOM_IN(kind, device, call) RETRY_ON_OOM_FOR(kind, device, 0, call)
#define RETRY_ON_OOM_FOR(of_kind, on_device, bytes, call)                             \
    ({                                                                                \
        CUresult outcome = CUDA_SUCCESS;                                              \
        struct oom oom = {.kind = (of_kind), .device = (on_device), .size = (bytes)}; \
        do                                                                            \
            outcome = (call);                                                         \
        while (outcome != CUDA_SUCCESS && oom_reclaim(&oom, outcome));                \
        outcome;                                                                      \
    })
