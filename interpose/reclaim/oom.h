/* When memory runs out: emptying this process's cache, and then its neighbours'. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "pool/kind.h"

#include <stdbool.h>

struct shortage {
    enum memory_kind kind;
    CUdevice device; /* CU_DEVICE_INVALID if the call does not say which */
    size_t size;     /* 0 if the call does not say how much it needs */
    int attempts;
    bool was_in_vain; /* the last attempt to make room */
    bool is_pending;  /* a neighbour's answer to it */
    uint64_t deadline;
};

/* Without the lock. If `result` is out-of-memory, makes room and says whether to call again. */
bool shortage_relieve(struct shortage *shortage, CUresult result);

/* Without the lock. The result of `call`, which is repeated while making room may help. */
#define WITH_ROOM(call) WITH_ROOM_IN(MEMORY_DEVICE, CU_DEVICE_INVALID, call)
#define WITH_ROOM_IN(kind, device, call) WITH_ROOM_FOR(kind, device, 0, call)
#define WITH_ROOM_FOR(kind, device, size, call)                                  \
    ({                                                                           \
        CUresult outcome = CUDA_SUCCESS;                                         \
        struct shortage shortage = {kind, device, size, .attempts = 0};          \
        do                                                                       \
            outcome = (call);                                                    \
        while (outcome != CUDA_SUCCESS && shortage_relieve(&shortage, outcome)); \
        outcome;                                                                 \
    })
