/* The driver, real or simulated, loaded as the CUDA runtime loads it; and helpers that check. */
#pragma once

#include "tests/support/check.h"
#include "tests/support/functions.h"

#include <pthread.h>
#include <stdbool.h>

extern struct functions {
#define MEMBER(name, symbol) __typeof__(symbol) *(name);
    TEST_FUNCTIONS(MEMBER)
#undef MEMBER
} cu;

/* Fills `cu` and initialises the driver. False if there is no driver or no GPU. */
bool gpu_load(void);
void *gpu_resolve(const char *name, int version, cuuint64_t flags);

/* The driver's own function, whether gpupool hooks it or not. */
void *unhooked(const char *name);

/* The functions as a program that is built with a default stream for each thread gets them. */
struct functions gpu_per_thread_functions(void);

/* Retains a device's primary context and makes it current. */
CUcontext gpu_use(CUdevice device);
bool gpu_is_simulated(void);
CUstream gpu_stream(void);

/* Device and pinned memory through one pair of calls, as most rules hold for both. */
enum kind { ON_DEVICE, ON_HOST, KIND_COUNT };
CUresult try_allocate(enum kind kind, CUdeviceptr *address, size_t size);
CUresult try_free(enum kind kind, CUdeviceptr address);
CUdeviceptr allocate(enum kind kind, size_t size);

/* fill() and holds_only() wait for their work. */
void fill(CUdeviceptr address, unsigned char value, size_t size, CUstream stream);
bool holds_only(CUdeviceptr address, unsigned char value, size_t size, CUstream stream);

pthread_t thread_start(void *(*function)(void *), void *argument);
void thread_join(pthread_t thread);
