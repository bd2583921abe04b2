/* This process's share of a card, which only NVML knows. */
#pragma once

#include "interpose/driver/driver.h"

struct card_share {
    size_t bytes; /* 0 if there is no telling */
    unsigned neighbour_count;
    unsigned largest_neighbour; /* its process ID; 0 if it cannot be told from this process */
};

/* For a GPU on which the process has a context. Slow. */
struct card_share nvml_process_use(CUdevice device);
