/* What the cases on copies of pageable memory share. */
#pragma once

#include "tests/contract/contract.h"
#include "tests/support/trial.h"

#include <sys/types.h>

/* Each form copies about 5 MiB, which gpupool stages, with padding all round on both sides. */
enum form { UNIFIED, TYPED, FLAT, UNALIGNED, SOLID, FLAT_ARRAY, SOLID_ARRAY, FORM_COUNT };
#define FOR_EACH_FORM(form) for (enum form form = 0; (form) < FORM_COUNT; (form)++)
#define FOR_EACH_DIRECTION(direction) \
    for (enum copy_direction direction = 0; (direction) < COPY_DIRECTION_COUNT; (direction)++)

/* How a copy is called. The default is the synchronous function. */
struct manner {
    bool is_async, is_per_thread;
    CUstream stream;
};
struct manner in_stream(CUstream stream);

/* Buffers of BUFFER_SIZE, which serve one trial at a time. */
#define BUFFER_SIZE (6 * MIB)
struct bench {
    const unsigned char *noise;
    unsigned char *host, *mirror;
    CUdeviceptr device;
    CUarray arrays[FORM_COUNT];
    size_t trial_count;
};

/* Ends with earn_staging(), so slow preparations go before it. */
struct bench bench_open(void);

/* Copies enough for gpupool to stage the copies of the next second. */
void earn_staging(const struct bench *bench);

/* Fills both sides and prints the copy, which is for the caller to make. */
struct trial prepare(struct bench *bench, enum form form, enum copy_direction direction,
                     struct manner manner);

void check_copy(const struct trial *trial);
void check_both_directions(struct bench *bench, enum form form, struct manner manner);

/* A copy on another thread, which then meets a cancellation point. */
struct background_copy {
    struct trial trial;
    _Atomic pid_t thread_id;
    _Atomic bool has_returned;
    pthread_t thread;
};

/* Returns once the copy has had time to begin its wait. */
void copy_in_background(struct background_copy *call);
void check_background_copy(struct background_copy *call);

/* Checked copies in both directions on another thread, until they are stopped. */
struct traffic {
    struct bench bench;
    CUstream stream;
    _Atomic unsigned rounds;
    _Atomic bool must_stop;
    pthread_t thread;
};
void traffic_start(struct traffic *traffic);
void traffic_stop(struct traffic *traffic);
