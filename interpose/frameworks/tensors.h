/* Takes what the frameworks say of their tensors to the profile. */
#pragma once

#include "interpose/driver/cuda_api.h"
#include "interpose/state/locking.h"
#include "report/caches/caches.h"

/* A tensor and the call that made it. Its name is what its free will give. */
struct tensor_call {
    enum framework framework;
    uint64_t name;
    struct range range;
    const struct site *site;
};

/* A framework's own sum of its live tensors on a GPU, after the call that it reports. */
struct tensor_sum {
    int device;
    size_t bytes;
};

/* If there is a `sum` and the profile's differs, the framework is followed no further. */
WITHOUT_LOCK void tensors_note_allocation(struct tensor_call call, const struct tensor_sum *sum);
WITHOUT_LOCK void tensors_note_free(enum framework framework, uint64_t name,
                                    const struct tensor_sum *sum);

/* A stream-ordered pool that the program manages may have grown or shrunk. */
WITHOUT_LOCK void tensors_note_pool(CUmemoryPool pool);
