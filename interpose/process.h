/* The library's life in its host: load, first use of CUDA, fork and exit. */
#pragma once

#include "config/options.h"

/* Constant once the driver is bound. */
extern struct options settings;

/* Reads the settings. Runs at the first use of CUDA, so that other processes stay silent. */
void process_configure(void);

/* Call once the driver is initialised: from the start of exit(), calls then go straight to it. */
void process_watch_for_exit(void);
