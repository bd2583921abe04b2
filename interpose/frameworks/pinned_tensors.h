/* PyTorch's pinned allocator reports to no one, so a profile puts a hook in its virtual table. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* `module` must start after libtorch_cuda.so. False if the allocator is not of the known shape. */
bool pinned_tensors_attach(const struct link_map *module);
