/* Eight other processes on the GPU, which have gpupool if this one has. */
#pragma once

enum order {
    CREATE_CONTEXT,
    HOLD_A_BLOCK,
    KEEP_A_CACHE, /* by making a pair now and then */
};

/* This forks, so it must come before the first use of CUDA. */
void neighbours_start(void);

/* Returns when each neighbour has carried the order out. */
void neighbours_order(enum order order);

void neighbours_end(void);
