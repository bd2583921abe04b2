#include "command/programs/noise.h"

#include <math.h>

void sample_add(struct sample *sample, double value)
{
    double deviation = value - sample->mean;
    sample->least = sample->count ? fmin(sample->least, value) : value;
    sample->most = sample->count ? fmax(sample->most, value) : value;
    sample->mean += deviation / (double)++sample->count;
    sample->squares += deviation * (value - sample->mean);
}

static double variance_of_mean(const struct sample *sample)
{
    return sample->squares / (double)(sample->count - 1) / (double)sample->count;
}

/* Student's t at 97.5%, rounded up. */
static double critical_value(double freedom)
{
    static const double table[] = {12.71, 12.71, 4.31, 3.19, 2.78, 2.58, 2.45, 2.37, 2.31, 2.27};
    return freedom < 10 ? table[(size_t)freedom] : 1.96 + 2.7 / freedom;
}

/* Welch's interval, since a pool changes the spread as well as the mean. */
double noise_between(const struct sample *first, const struct sample *second)
{
    double a = variance_of_mean(first);
    double b = variance_of_mean(second);
    if (a + b <= 0)
        return 0;
    double freedom = (a + b) * (a + b) /
                     (a * a / (double)(first->count - 1) + b * b / (double)(second->count - 1));
    return critical_value(freedom + 1e-9) * sqrt(a + b);
}
