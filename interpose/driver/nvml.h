/* This process's share of a card, which only NVML knows. */
#pragma once

#include "interpose/driver/driver.h"

/* This process's use of a GPU on which it has a context. 0 if there is no telling. Slow. */
size_t nvml_process_use(CUdevice device);
