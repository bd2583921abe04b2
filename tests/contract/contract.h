/*
 * What the driver does, as a program can see it. Every case runs in a process of its own, on the
 * real and the simulated driver, without and with the pool, and cannot tell which.
 */
#pragma once

#include "tests/support/kernels.h"

/* A case starts with device 0's primary context current. */
#define CASE(name)                                                 \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        case_register(#name, name);                                \
    }                                                              \
    static void name(void)

void case_register(const char *name, void (*run)(void));

extern CUcontext primary;
extern char **arguments;

/* Both kinds of memory, in sizes that the driver packs and that it does not. */
struct shape {
    enum kind kind;
    size_t size;
};
enum { SHAPE_COUNT = 4 };
extern const struct shape shapes[SHAPE_COUNT];
#define FOR_EACH_SHAPE(shape) \
    for (const struct shape *(shape) = shapes; (shape) < shapes + SHAPE_COUNT; (shape)++)

/* Leaves a block of each shape in the cache, if there is one, so that a hit is possible. */
void warm_up(void);

/* A block that, with the pool, has had an owner before who asked for more. */
CUdeviceptr allocate_recycled(const struct shape *shape);

/* A 2D array of floats, which takes `size` bytes if that is a multiple of 2 MiB. */
CUarray create_array(size_t size);
CUdeviceptr allocate_managed(size_t size);

/* Allocates and frees in a stream, which it then synchronises. */
void cycle_in_stream(size_t size, CUstream stream);

/* Reads an attribute of device 0's default pool. */
uint64_t pool_attribute(CUmemPool_attribute attribute);

/* What dlsym() finds in the driver, which is the hook if there is one; or NULL. */
void *driver_symbol(const char *name);

/* How often the process has called a function of the driver. Skips the case on a real GPU. */
size_t calls_of(const char *name);

/* What cuMemGetInfo says is free. */
size_t available(void);
void fill_the_card(void);

/* Polls for up to 20 seconds, and fails if the condition never holds. */
#define AWAIT(condition)                                     \
    for (int polls = 0; !(condition); polls++, usleep(1000)) \
    CHECK(polls < 20000)

bool is_known(CUdeviceptr address);
CUcontext owner_of(CUdeviceptr address);
CUstream blocking_stream(void);
CUcontext create_context(CUdevice device);
CUgreenCtx use_green_context(void);
void skip_without_second_device(void);

/* A free on another thread. */
struct background_free {
    enum kind kind;
    CUdeviceptr block;
    pthread_t thread;
};

/* Each function returns once the free has had time to begin its wait. The caller joins `thread`. */
void await_start_of_free(CUdeviceptr block);
void free_in_background(struct background_free *call);

/* Runs `body` in a new process of this same case, and returns its status as waitpid() gives it. */
int status_of_child(void (*body)(void));

/* Starts the case afresh with these variables, which are written as for a shell. Call it first. */
void use_settings(const char *settings);

/* As use_settings(), with GPUPOOL_TRACE naming a pipe that nothing reads. */
void trace_to_a_pipe(void);

/* The pool's own figures in bytes, for the programs whose cases need the pool. */
size_t in_use(enum kind kind);
size_t cached(enum kind kind);

/* LeakSanitizer hangs in a child that was forked while another thread was inside its malloc. */
extern bool threads_are_running;

/* The child ends at once, and must end cleanly. */
void fork_and_join(void);

/* Frees a device block, as the function of a thread_start(). */
void *free_device_block(void *block);

/* Runs in another process that has no pool: checks imported memory for one value, writes another.
 */
void import_elsewhere(const CUipcMemHandle *handle, size_t size);
enum { EXPORTED_BYTE = 0x11, IMPORTER_BYTE = 0x22 };
int importer_main(void);
