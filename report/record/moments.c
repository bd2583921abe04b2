#include "report/record/moments.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#define SHORTEST_INTERVAL (100 * MICROSECOND)

/* A process can be killed between any two stores, and its record is then read as it is. */
static void keep_order(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}

void moments_share(const struct moments *moments, struct sample_record *sample)
{
    uint64_t *values = sample->values;
    for (size_t i = moments->count; i > 0 && moments->of[i - 1].serial > sample->serial; i--)
        sample->history[moments->of[i - 1].column] = values[LEFT_BYTES];
    if (moments->peak.serial > sample->serial) {
        values[PEAK_BYTES] = values[LEFT_BYTES];
        values[PEAK_BLOCKS] = values[LEFT_BLOCKS];
    }
    keep_order();
    sample->serial = moments->serial;
    keep_order();
}

/* The first of the two neighbours that are shortest together. The newest ends at `end`. */
static size_t shortest_pair(const struct moments *moments, uint64_t end)
{
    const struct moment *of = moments->of;
    size_t best = MOMENT_LIMIT - 2;
    uint64_t shortest = end - of[best].start;
    for (size_t i = 0; i < MOMENT_LIMIT - 2; i++) {
        if (of[i + 2].start - of[i].start < shortest) {
            shortest = of[i + 2].start - of[i].start;
            best = i;
        }
    }
    return best;
}

/* Joins two intervals, and returns the column of the moment that was the lower. */
static uint64_t join_two(struct moments *moments, uint64_t end)
{
    size_t first = shortest_pair(moments, end);
    struct moment *pair = &moments->of[first];
    size_t lower = pair[1].bytes > pair[0].bytes ? 0 : 1;
    uint64_t column = pair[lower].column;
    if (lower == 0)
        pair[1].start = pair[0].start;
    memmove(pair + lower, pair + lower + 1, (MOMENT_LIMIT - 1 - first - lower) * sizeof *pair);
    moments->count--;
    return column;
}

static void begin_interval(struct moments *moments, uint64_t start)
{
    uint64_t column = moments->count < MOMENT_LIMIT ? moments->count : join_two(moments, start);
    moments->of[moments->count] = (struct moment){.start = start,
                                                  .time = start,
                                                  .bytes = moments->bytes,
                                                  .serial = ++moments->serial,
                                                  .column = column};
    keep_order();
    moments->count++;
}

/* A pause gets an interval of its own, or it would show the last peak before it. */
static void advance(struct moments *moments, struct cached_bytes *cached, uint64_t time)
{
    if (time < moments->end)
        return;
    cached->at_newest = cached->now;
    uint64_t length = MAX(time / MOMENT_LIMIT, SHORTEST_INTERVAL);
    begin_interval(moments, moments->end);
    if (time - moments->end > length / 2)
        begin_interval(moments, time);
    moments->end = time + length;
}

static bool is_fuller(const struct moments *moments, uint64_t cached, const struct moment *other,
                      uint64_t cached_then)
{
    return moments->bytes != other->bytes ? moments->bytes > other->bytes : cached < cached_then;
}

/* Only a tensor breaks a tie, as a new block may yet turn out to be for a cache. */
static void note_if_fuller(struct moments *moments, struct cached_bytes *cached, uint64_t time,
                           bool is_tensor)
{
    uint64_t unused = is_tensor ? cached->now : UINT64_MAX;
    struct moment *newest = &moments->of[moments->count - 1];
    if (!is_fuller(moments, unused, newest, cached->at_newest))
        return;
    newest->time = time;
    newest->bytes = moments->bytes;
    newest->serial = ++moments->serial;
    cached->at_newest = cached->now;
    if (!is_fuller(moments, unused, &moments->peak, cached->at_peak))
        return;
    moments->peak = *newest;
    cached->at_peak = cached->now;
    cached->peak_has_tensor = is_tensor;
}

/* No framework puts tensors in a stream-ordered block, but it may be one. */
static bool is_tensor_like(const struct sample_record *sample)
{
    return sample->type == SAMPLE_TENSORS ||
           (sample->type == SAMPLE_BLOCKS && kinds[sample->kind].is_kept_by_driver);
}

void moments_change(struct moments *moments, struct cached_bytes *cached,
                    struct sample_record *sample, uint64_t time, size_t size, ptrdiff_t sign)
{
    advance(moments, cached, time);
    moments_share(moments, sample);
    sample->values[LEFT_BYTES] += (size_t)sign * size;
    if (sample->type == SAMPLE_CACHE)
        cached->now += (size_t)sign * size;
    else
        sample->values[LEFT_BLOCKS] += (size_t)sign;
    moments->bytes += (size_t)sign * size;
    keep_order();
    note_if_fuller(moments, cached, time, is_tensor_like(sample));
}

void moments_correct(struct moments *moments, struct cached_bytes *cached, uint64_t time,
                     size_t size)
{
    advance(moments, cached, time);
    if (moments->of[moments->count - 1].bytes == moments->bytes)
        cached->at_newest = cached->now + size;
    if (moments->peak.bytes == moments->bytes && !cached->peak_has_tensor)
        cached->at_peak = cached->now + size;
}
