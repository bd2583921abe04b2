#include "bench/hooked/timing.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* In microseconds. A batch is long enough to hide the clock's cost. */
enum { BATCH_TIME = 100, WARMING_TIME = 5000, ROW_TIME = 20000, COMPARING_TIME = 100000 };
enum { LEAST_BATCHES = 7, MOST_BATCHES = 2048 };

/* A stream holds about a thousand launches, and a launch into a full one waits for the GPU. */
enum { MOST_QUEUED = 32 };

struct series {
    step_function *step;
    CUstream stream; /* NULL if the step queues nothing */
    int batch_size;
    size_t count;
    double means[MOST_BATCHES];
};

double microseconds(void)
{
    return (double)clock_nanoseconds() / MICROSECOND;
}

static int compare(const void *left, const void *right)
{
    double first = *(const double *)left;
    double second = *(const double *)right;
    return (first > second) - (first < second);
}

double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

void print_row(const char *name, double value)
{
    printf("%s\t%.5f\n", name, value);
    fflush(stdout);
}

static double time_batch(const struct series *series)
{
    double start = microseconds();
    for (int i = 0; i < series->batch_size; i++)
        series->step();
    double mean = (microseconds() - start) / series->batch_size;
    if (series->stream)
        OK(cu.StreamSynchronize(series->stream));
    return mean;
}

/* Also chooses the batch's size. The first step may load code, so its time is not used. */
static void warm_up(struct series *series)
{
    series->batch_size = 1;
    time_batch(series);
    for (double end = microseconds() + WARMING_TIME; microseconds() < end;) {
        double steps = BATCH_TIME / MAX(time_batch(series), 0.001);
        series->batch_size = series->stream ? MOST_QUEUED : (int)steps + 1;
    }
}

static void take_turns(struct series *all, size_t count, double duration)
{
    for (size_t i = 0; i < count; i++)
        warm_up(&all[i]);
    double end = microseconds() + duration;
    while (all->count < LEAST_BATCHES || (all->count < MOST_BATCHES && microseconds() < end))
        for (struct series *series = all; series < all + count; series++)
            series->means[series->count++] = time_batch(series);
}

void time_queued_row(const char *name, step_function *step, CUstream stream)
{
    struct series series = {.step = step, .stream = stream};
    take_turns(&series, 1, ROW_TIME);
    print_row(name, median_of(series.means, series.count));
}

void time_row(const char *name, step_function *step)
{
    time_queued_row(name, step, NULL);
}

void time_beside_unhooked(const char *name, step_function *step, step_function *drivers_step,
                          CUstream stream)
{
    struct series both[] = {{.step = step, .stream = stream},
                            {.step = drivers_step, .stream = stream}};
    take_turns(both, 2, COMPARING_TIME);
    char other_name[128];
    snprintf(other_name, sizeof other_name, "%s, unhooked", name);
    print_row(name, median_of(both[0].means, both[0].count));
    print_row(other_name, median_of(both[1].means, both[1].count));
}
