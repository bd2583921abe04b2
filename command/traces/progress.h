/* The line on stderr that shows how far a long task has come. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A task is one or more passes through a file. */
struct progress {
    const char *purpose;
    size_t passes_before, passes_after; /* the present one */
};

/* Call it after each event. It prints a line when enough time has passed since the last one. */
void progress_note(const struct progress *progress, FILE *file, uint64_t events);

/* Takes the line off a terminal. */
void progress_clear(void);
