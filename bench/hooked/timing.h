/* Each row is printed as "name<TAB>microseconds", for bench/run.py to collect. */
#pragma once

#include "tests/support/gpu.h"

/* Makes the calls that a row times, once. */
typedef void step_function(void);

double microseconds(void);

/* Sorts the values. */
double median_of(double *values, size_t count);

void print_row(const char *name, double value);

/* Prints the median of the means of batches of steps, after a warm-up. */
void time_row(const char *name, step_function *step);

/* For a step that queues work. The stream is emptied between batches, outside the timing. */
void time_queued_row(const char *name, step_function *step, CUstream stream);

/* Also prints "NAME, unhooked". The batches of the two take turns, so that drift cancels. */
void time_beside_unhooked(const char *name, step_function *step, step_function *drivers_step,
                          CUstream stream);
