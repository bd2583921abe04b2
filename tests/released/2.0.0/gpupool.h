/*
 * Lets a program ask gpupool for its statistics, trim the cache and print a report.
 *
 * There is no library to link, except -ldl before glibc 2.34. When gpupool is not preloaded, each
 * function does nothing and returns 0; otherwise it returns 1. Any thread may call them, but no
 * signal handler.
 */
#ifndef GPUPOOL_H
#define GPUPOOL_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GPUPOOL_VERSION "2.0.0"

/* In place of a device's number: pinned host memory. */
#define GPUPOOL_PINNED (-1)

/* Later releases add kinds only at the end. */
enum gpupool_kind {
    GPUPOOL_KIND_DEVICE,
    GPUPOOL_KIND_PINNED,
    GPUPOOL_KIND_MANAGED,
    GPUPOOL_KIND_ARRAY,
    GPUPOOL_KIND_STREAM_ORDERED
};

/* The figures of the JSON report. Later releases add fields only at the end. */
struct gpupool_stats {
    uint64_t allocations, hits, frees;
    uint64_t driver_allocations, driver_frees, driver_nanoseconds;
    uint64_t in_use_bytes, held_bytes;
    uint64_t peak_in_use_bytes, peak_held_bytes;
};

/* Not for programs. Copies the address of one of the library's functions, if it is loaded. */
static inline int gpupool_find_(const char *name, void *function)
{
    void *address = dlsym(NULL /* RTLD_DEFAULT, which needs _GNU_SOURCE */, name);
    if (!address)
        dlerror();
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

/* The statistics of a device or of GPUPOOL_PINNED. They are all 0 for one that was never used. */
static inline int gpupool_get_stats(int device, struct gpupool_stats *stats)
{
    void (*get)(int, struct gpupool_stats *, size_t) = NULL;
    memset(stats, 0, sizeof *stats);
    if (gpupool_find_("gpupool_export_stats", &get))
        get(device, stats, sizeof *stats);
    return get != NULL;
}

/* The same for any kind of memory. `device` does not matter for pinned memory. */
static inline int gpupool_get_kind_stats(enum gpupool_kind kind, int device,
                                         struct gpupool_stats *stats)
{
    void (*get)(int, int, struct gpupool_stats *, size_t) = NULL;
    memset(stats, 0, sizeof *stats);
    if (gpupool_find_("gpupool_export_kind_stats", &get))
        get((int)kind, device, stats, sizeof *stats);
    return get != NULL;
}

/*
 * Returns the cached memory of every kind and device to the driver. The call may wait for
 * the GPU, as the driver's frees do. In a stream callback it does nothing.
 */
static inline int gpupool_trim(void)
{
    void (*trim)(void) = NULL;
    if (gpupool_find_("gpupool_export_trim", &trim))
        trim();
    return trim != NULL;
}

/* Reports the statistics and the live blocks, to where the report at exit goes. */
static inline int gpupool_report(void)
{
    void (*report)(void) = NULL;
    if (gpupool_find_("gpupool_export_report", &report))
        report();
    return report != NULL;
}

#endif
