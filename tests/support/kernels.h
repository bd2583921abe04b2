/* Kernels in PTX, so that no CUDA compiler is needed. Each takes an address and a number. */
#pragma once

#include "tests/support/gpu.h"

#define PTX_HEADER ".version 6.0\n.target sm_50\n.address_size 64\n"

/*
 * increment    adds 1 to `number` 32-bit words
 * deep_stack   adds 1 to one word, with a stack that the driver must find memory for
 * heap         adds 1 to one word, if it can allocate from the device's heap
 * hold         runs until word 0 is set or `number` milliseconds have passed, then sets word 1
 * fault        traps
 */
CUfunction kernel_load(const char *name);
CUresult kernel_launch(CUfunction kernel, CUdeviceptr address, uint64_t number, CUstream stream);

/* Tells whether a call waited for the GPU, without timing anything. */
struct hold {
    _Atomic uint32_t *signals;
    CUfunction kernel;
    CUstream stream;
};

/* Prepares a hold in the current context. That is a step of its own because it may wait. */
struct hold hold_prepare(void);

/* Ends by itself, soon: for showing that a call waits. */
void hold_briefly(const struct hold *hold);
void hold_for(const struct hold *hold, uint64_t milliseconds);

/* Ends when released, or after some seconds: for showing that a call does not wait. */
void hold_until_released(const struct hold *hold);
void hold_release(const struct hold *hold);

bool hold_has_ended(const struct hold *hold);
