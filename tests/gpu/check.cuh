#pragma once

#include <cstdio>
#include <cstdlib>

// For the runtime and every CUDA library, whose status for success is 0.
#define OK(call)                                                                       \
    do {                                                                               \
        if (int status = static_cast<int>(call)) {                                     \
            fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, status); \
            exit(1);                                                                   \
        }                                                                              \
    } while (0)
