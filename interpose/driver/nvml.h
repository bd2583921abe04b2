/* The driver's management library, which alone knows one process's share of a card. */
#pragma once

#include "interpose/driver/driver.h"

/* This process's use of a GPU on which it has a context. 0 if there is no telling. Slow. */
size_t nvml_process_use(CUdevice device);
