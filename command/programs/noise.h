/* Telling a difference between two sets of timings from their noise. */
#pragma once

#include <stddef.h>

/* Running statistics of a series of values, which start zeroed. */
struct sample {
    size_t count;
    double mean, least, most;
    double squares; /* of the deviations from the mean, summed */
};

void sample_add(struct sample *sample, double value);

/* Half the 95% confidence interval of the difference of the means. Each needs two values. */
double noise_between(const struct sample *first, const struct sample *second);
