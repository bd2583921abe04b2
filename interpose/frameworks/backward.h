/*
 * PyTorch runs a backward pass on threads of its own, which have none of the program's frames. So
 * each call of backward() leaves its stack here, and the workers' stacks go on into that.
 */
#pragma once

#include <link.h>
#include <stdbool.h>

/* For libtorch_python.so. False if it does not call the engine as the known versions do. */
bool backward_attach(const struct link_map *module);
