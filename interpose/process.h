/* The library's life in its host: load, first use of CUDA, fork and exit. */
#pragma once

#include "config/options.h"

/* Constant once the driver is bound. */
extern struct options settings;

/* Reads the settings. Runs at the first use of CUDA, so that other processes stay silent. */
void process_configure(void);

/* Takes the state's lock, but not at the price of hanging a process that is exiting. */
bool process_lock_for_exit(void);
