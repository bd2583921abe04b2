#include "tests/contract/copies.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EARNING_BYTES (132 * MIB)

/* Each trial starts with other parts of the noise, so that an earlier one's bytes are wrong. */
#define NOISE_STEP ((size_t)4099)
#define NOISE_SLACK MIB

static const struct copy linear = {
    .on_host = {.x = 3}, .on_device = {.x = 4101}, .width = 5 * MIB + 7, .height = 1, .depth = 1};

static const struct copy flat = {.on_host = {.x = 7, .y = 2, .pitch = 4100},
                                 .on_device = {.x = 16, .y = 3, .pitch = 4096, .height = 1536},
                                 .width = 4000,
                                 .height = 1300,
                                 .depth = 1};

static const struct copy solid = {
    .on_host = {.x = 3, .y = 2, .z = 1, .pitch = 1030, .height = 95},
    .on_device = {.x = 16, .y = 1, .z = 2, .pitch = 1024, .height = 96},
    .width = 1000,
    .height = 90,
    .depth = 58};

static const struct {
    const struct copy *rows;
    enum copy_function function;
    bool has_array;
} forms[FORM_COUNT] = {
    [UNIFIED] = {.rows = &linear, .function = COPY_UNIFIED},
    [TYPED] = {.rows = &linear, .function = COPY_TYPED},
    [FLAT] = {.rows = &flat, .function = COPY_2D},
    [UNALIGNED] = {.rows = &flat, .function = COPY_2D_UNALIGNED},
    [SOLID] = {.rows = &solid, .function = COPY_3D},
    [FLAT_ARRAY] = {.rows = &flat, .function = COPY_2D, .has_array = true},
    [SOLID_ARRAY] = {.rows = &solid, .function = COPY_3D, .has_array = true},
};

struct manner in_stream(CUstream stream)
{
    return (struct manner){.is_async = true, .stream = stream};
}

struct bench bench_open(void)
{
    struct bench bench = {.noise = trial_make_noise(BUFFER_SIZE + NOISE_SLACK),
                          .host = trial_map(BUFFER_SIZE),
                          .mirror = host_pointer(allocate(ON_HOST, BUFFER_SIZE)),
                          .device = allocate(ON_DEVICE, BUFFER_SIZE)};
    earn_staging(&bench);
    return bench;
}

void earn_staging(const struct bench *bench)
{
    for (size_t done = 0; done < EARNING_BYTES; done += BUFFER_SIZE)
        OK(cu.MemcpyHtoD(bench->device, bench->host, BUFFER_SIZE));
    OK(cu.StreamSynchronize(NULL));
}

static struct copy copy_of(const struct bench *bench, enum form form, struct manner manner)
{
    struct copy copy = *forms[form].rows;
    copy.function = forms[form].function;
    copy.is_async = manner.is_async;
    copy.is_per_thread = manner.is_per_thread;
    copy.stream = manner.stream;
    copy.host = bench->host;
    copy.device = bench->device;
    copy.array = bench->arrays[form];
    return copy;
}

struct trial prepare(struct bench *bench, enum form form, enum copy_direction direction,
                     struct manner manner)
{
    const unsigned char *noise = bench->noise + bench->trial_count++ % 100 * 2 * NOISE_STEP;
    struct trial trial = {.copy = copy_of(bench, form, manner),
                          .host_size = BUFFER_SIZE,
                          .device_size = BUFFER_SIZE,
                          .host_before = noise,
                          .device_before = noise + NOISE_STEP,
                          .mirror = bench->mirror};
    trial.copy.direction = direction;
    if (forms[form].has_array && !trial.copy.array)
        trial_create_array(&trial, sizeof(float));
    bench->arrays[form] = trial.copy.array;
    trial_fill(&trial);
    copy_describe(&trial.copy, stderr);
    return trial;
}

void check_copy(const struct trial *trial)
{
    OK(copy_try(&trial->copy));
    CHECK(trial_has_arrived(trial));
}

void check_both_directions(struct bench *bench, enum form form, struct manner manner)
{
    FOR_EACH_DIRECTION (direction) {
        struct trial trial = prepare(bench, form, direction, manner);
        check_copy(&trial);
    }
}

static void *copy_in_primary(void *argument)
{
    struct background_copy *call = argument;
    OK(cu.CtxSetCurrent(primary));
    call->thread_id = gettid();
    OK(copy_try(&call->trial.copy));
    call->has_returned = true;
    pthread_testcancel();
    return NULL;
}

static bool is_asleep(pid_t thread)
{
    char path[64];
    char state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool has_state = fscanf(file, "%*s %*s %c", &state) == 1;
    fclose(file);
    return has_state && state == 'S';
}

static bool has_spun(pthread_t thread)
{
    const long spin_nanoseconds = 10000000;
    clockid_t clock = 0;
    struct timespec used;
    return pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0 &&
           (used.tv_sec > 0 || used.tv_nsec > spin_nanoseconds);
}

/* Time alone would not show that the thread has run, on a busy machine. */
static bool has_begun(const struct background_copy *call)
{
    return call->has_returned ||
           (call->thread_id && (is_asleep(call->thread_id) || has_spun(call->thread)));
}

void copy_in_background(struct background_copy *call)
{
    call->thread = thread_start(copy_in_primary, call);
    for (int sightings = 0; sightings < 10; usleep(1000))
        sightings += has_begun(call);
}

void check_background_copy(struct background_copy *call)
{
    thread_join(call->thread);
    CHECK(call->has_returned);
    CHECK(trial_has_arrived(&call->trial));
}

static void *run_traffic(void *argument)
{
    struct traffic *traffic = argument;
    OK(cu.CtxSetCurrent(primary));
    struct trial trial = prepare(&traffic->bench, TYPED, COPY_DOWN, in_stream(traffic->stream));
    struct copy back = trial.copy;
    back.direction = COPY_UP;

    /* A check's synchronisation would be forbidden beside a capture, so the one at the end must do:
     * bytes that went wrong in any round stay wrong. */
    for (; !traffic->must_stop; traffic->rounds++) {
        memset(back.host + back.on_host.x, 0, back.width);
        OK(copy_try(&trial.copy));
        OK(copy_try(&back));
    }
    CHECK(trial_has_arrived(&trial));
    return NULL;
}

void traffic_start(struct traffic *traffic)
{
    traffic->stream = gpu_stream();
    traffic->bench = bench_open();
    traffic->thread = thread_start(run_traffic, traffic);
    while (traffic->rounds == 0)
        usleep(1000);
}

void traffic_stop(struct traffic *traffic)
{
    traffic->must_stop = true;
    thread_join(traffic->thread);
}
