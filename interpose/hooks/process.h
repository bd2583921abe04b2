/* The library's life in its host: load, first use of CUDA, fork and exit. */
#pragma once

#include "report/stacks/python.h"

/* Reads the settings. Runs at the first use of CUDA, so that other processes stay silent. */
void process_configure(const struct interpreter *python);

/* By the environment as it is now: the program may change it until it first uses CUDA. */
bool process_wants_profile(void);
