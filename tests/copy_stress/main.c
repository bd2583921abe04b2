/*
 * copy_stress SEED THREADS ROUNDS: each thread makes so many random copies of pageable memory.
 * Every byte of a valid copy is checked. A borderline copy may succeed or fail, and its result and
 * a digest of its effect go to stdout, which must be the same without and with gpupool.
 */
#include "tests/copy_stress/draw.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_LIMIT = 8, STREAM_COUNT = 5, BORDERLINE_PERIOD = 4 };

/* The largest copy earns staging by itself, however slow the machine is. */
enum { LARGEST_PERIOD = 64 };

#define NOISE_SLACK MIB

struct worker {
    uint64_t seed;
    CUdeviceptr block;
    unsigned char *touched, *mirror;
    CUstream streams[STREAM_COUNT];
    char *results;
    pthread_t thread;
};

static CUcontext primary;
static long rounds;
static const unsigned char *noise, *zeros;

static void draw_call(struct worker *worker, struct copy *copy)
{
    copy->direction = random_below(&worker->seed, 2) ? COPY_UP : COPY_DOWN;
    copy->is_async = random_below(&worker->seed, 2);
    copy->is_per_thread = random_below(&worker->seed, 2);
    copy->stream = worker->streams[random_below(&worker->seed, STREAM_COUNT)];
}

/* A few pages are touched, so that the destination is not all of one kind. */
static void use_fresh_pages(struct worker *worker, struct trial *trial)
{
    trial->copy.host = trial_map(trial->host_size);
    trial->host_before = zeros;
    for (uint64_t left = random_below(&worker->seed, 4); left > 0; left--)
        trial->copy.host[random_below(&worker->seed, trial->host_size)] = 0;
}

/* The side lies against one of the mapping's ends, where a stray access faults. */
static void use_touched_pages(struct worker *worker, struct trial *trial)
{
    trial->copy.host = worker->touched + ONE_OF(&worker->seed, 0, CAPACITY - trial->host_size);
    trial->host_before = noise + random_below(&worker->seed, NOISE_SLACK / 2);
    memcpy(trial->copy.host, trial->host_before, trial->host_size);
}

static struct trial open_trial(struct worker *worker, struct draw draw)
{
    struct trial trial = draw.trial;
    draw_call(worker, &trial.copy);
    if (trial.copy.direction == COPY_DOWN && random_below(&worker->seed, 3) == 0)
        use_fresh_pages(worker, &trial);
    else
        use_touched_pages(worker, &trial);
    if (draw.element_size)
        trial_create_array(&trial, draw.element_size);
    else
        trial.copy.device =
            worker->block + (draw.ends_with_block ? CAPACITY - trial.device_size : 0);
    trial.mirror = worker->mirror;
    trial.device_before = noise + NOISE_SLACK - random_below(&worker->seed, NOISE_SLACK / 128) * 64;
    trial_fill_device(&trial);
    return trial;
}

static void close_trial(const struct trial *trial)
{
    if (trial->host_before == zeros)
        trial_unmap(trial->copy.host, trial->host_size);
    if (trial->copy.array)
        OK(cu.ArrayDestroy(trial->copy.array));
}

static void check_valid(struct worker *worker, struct draw draw)
{
    struct trial trial = open_trial(worker, draw);
    CUresult result = copy_try(&trial.copy);
    bool has_arrived = result == CUDA_SUCCESS && trial_has_arrived(&trial);
    if (!has_arrived)
        copy_describe(&trial.copy, stderr);
    OK(result);
    CHECK(has_arrived);
    close_trial(&trial);
}

static uint64_t digest_of(const unsigned char *bytes, size_t size)
{
    uint64_t digest = size;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        else
            memcpy(&word, bytes + at, size - at);
        digest = (digest ^ digest >> 32 ^ word) * 0x9e3779b97f4a7c15U;
    }
    return digest;
}

static void record_borderline(struct worker *worker, FILE *results)
{
    struct trial trial = open_trial(worker, draw_borderline(&worker->seed));
    CUresult result = copy_try(&trial.copy);
    uint64_t on_host = digest_of(trial.copy.host, trial.host_size);
    trial_read_device(&trial);
    fprintf(results, "result %d, digests %016" PRIx64 " %016" PRIx64 ": ", result, on_host,
            digest_of(trial.mirror, trial.device_size));
    copy_describe(&trial.copy, results);
    close_trial(&trial);
}

static void equip(struct worker *worker)
{
    worker->block = allocate(ON_DEVICE, CAPACITY);
    worker->mirror = host_pointer(allocate(ON_HOST, CAPACITY));
    worker->touched = trial_map(CAPACITY);
    worker->streams[0] = NULL;
    worker->streams[1] = CU_STREAM_LEGACY;
    worker->streams[2] = CU_STREAM_PER_THREAD;
    worker->streams[3] = gpu_stream();
    OK(cu.StreamCreate(&worker->streams[4], CU_STREAM_DEFAULT));
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    size_t length = 0;
    FILE *results = open_memstream(&worker->results, &length);
    CHECK(results);
    OK(cu.CtxSetCurrent(primary));
    equip(worker);
    for (long round = 0; round < rounds; round++) {
        if (round % LARGEST_PERIOD == 0)
            check_valid(worker, draw_largest(&worker->seed));
        else if (round % BORDERLINE_PERIOD == 0)
            record_borderline(worker, results);
        else
            check_valid(worker, draw_valid(&worker->seed));
    }
    OK(fclose(results));
    return NULL;
}

int main(int argc, char **argv)
{
    static struct worker workers[THREAD_LIMIT];
    long threads = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > THREAD_LIMIT) {
        fprintf(stderr, "usage: copy_stress SEED THREADS ROUNDS, with 1 to %d threads\n",
                THREAD_LIMIT);
        return 2;
    }
    rounds = strtol(argv[3], NULL, 10);
    CHECK(gpu_load());
    primary = gpu_use(0);
    noise = trial_make_noise(CAPACITY + NOISE_SLACK);
    zeros = trial_map(CAPACITY);
    for (long i = 0; i < threads; i++) {
        workers[i].seed = strtoull(argv[1], NULL, 10) * THREAD_LIMIT + (uint64_t)i;
        workers[i].thread = thread_start(work, &workers[i]);
    }
    for (long i = 0; i < threads; i++) {
        thread_join(workers[i].thread);
        printf("thread %ld\n%s", i, workers[i].results);
        free(workers[i].results);
    }
    return 0;
}
