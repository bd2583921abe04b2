/* The library's life in its host: load, first use of CUDA, fork and exit. */
#pragma once

/* Reads the settings. Runs at the first use of CUDA, so that other processes stay silent. */
void process_configure(void);

/* Call whenever a context is new to the pool. The driver is initialised by then. */
void process_uses_a_context(void);
