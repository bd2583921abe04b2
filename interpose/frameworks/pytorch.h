/*
 * Following PyTorch. Its libraries call each other through their GOTs, so a profile rewrites a few
 * entries as each library is loaded. Nothing is exported, and other processes pay nothing.
 */
#pragma once

#include <link.h>

/* Call for each of its modules, after relocation and before the constructors. */
void pytorch_attach(const struct link_map *module);
