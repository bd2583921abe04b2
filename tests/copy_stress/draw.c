#include "tests/copy_stress/draw.h"

#include <sys/param.h>

#define STAGING_THRESHOLD (4 * MIB)
#define PAGE (4 * KIB)

/* A copy of more rows takes too long under a sanitizer. */
#define ROW_LIMIT ((size_t)1 << 19)

/* The most elements that every supported GPU allows along an array's side. */
enum { FLAT_ARRAY_LIMIT = 65536, SOLID_ARRAY_LIMIT = 4096 };

/* From 1 to `limit`, with each number of bits as likely as another. */
static size_t of_any_scale(uint64_t *seed, size_t limit)
{
    size_t scale = (size_t)1 << random_below(seed, 64 - (unsigned)__builtin_clzl(limit));
    size_t number = random_below(seed, 4) ? scale + random_below(seed, scale) : scale;
    return MIN(number, limit);
}

static size_t draw_size(uint64_t *seed)
{
    switch (random_below(seed, 10)) {
    case 0:
        return of_any_scale(seed, STAGING_THRESHOLD);
    case 1:
        return STAGING_THRESHOLD - 2 + random_below(seed, 5);
    case 2:
        return STAGING_THRESHOLD + random_below(seed, 12) * MIB;
    case 3:
        return STAGING_THRESHOLD + random_below(seed, 36 * MIB);
    default:
        return STAGING_THRESHOLD + random_below(seed, 8 * MIB);
    }
}

/* None, or less than a cache line, or less or more than a page. */
static size_t draw_padding(uint64_t *seed)
{
    size_t limit = ONE_OF(seed, 1, 1, 64, PAGE, 4 * PAGE);
    return random_below(seed, limit);
}

static size_t draw_few(uint64_t *seed)
{
    return random_below(seed, 2) ? 0 : random_below(seed, 4);
}

static bool is_linear(const struct copy *copy)
{
    return copy->function == COPY_UNIFIED || copy->function == COPY_TYPED;
}

static void draw_rows(uint64_t *seed, struct copy *copy, size_t size, size_t unit)
{
    copy->width = roundup(is_linear(copy) ? size : of_any_scale(seed, size), unit);
    size_t rows = howmany(size, copy->width);
    copy->depth = copy->function == COPY_3D ? of_any_scale(seed, rows) : 1;
    copy->height = howmany(rows, copy->depth);
}

static struct copy_placement draw_placement(uint64_t *seed, const struct copy *copy, size_t unit)
{
    struct copy_placement placement = {.x = draw_padding(seed) / unit * unit};
    placement.pitch = placement.x + copy->width + draw_padding(seed) / unit * unit;
    placement.y = is_linear(copy) ? 0 : draw_few(seed);
    placement.height = placement.y + copy->height + (is_linear(copy) ? 0 : draw_few(seed));
    placement.z = copy->function == COPY_3D ? draw_few(seed) : 0;
    return placement;
}

size_t span_of(const struct copy *copy, const struct copy_placement *placement)
{
    return copy_row_offset(placement, copy->height - 1, copy->depth - 1) + copy->width;
}

static size_t draw_array_size(uint64_t *seed, const struct copy *copy)
{
    size_t depth = copy->on_device.z + copy->depth;
    depth += copy->function == COPY_3D ? draw_few(seed) : 0;
    return depth * copy->on_device.height * copy->on_device.pitch;
}

static struct draw draw_any(uint64_t *seed, enum copy_function function, size_t size,
                            size_t element_size)
{
    struct draw draw = {.trial.copy.function = function, .element_size = element_size};
    struct copy *copy = &draw.trial.copy;
    draw_rows(seed, copy, size, MAX(element_size, 1));
    copy->on_host = draw_placement(seed, copy, 1);
    copy->on_device = draw_placement(seed, copy, MAX(element_size, 1));
    draw.trial.host_size = span_of(copy, &copy->on_host) + draw_padding(seed);
    draw.trial.device_size = element_size ? draw_array_size(seed, copy)
                                          : span_of(copy, &copy->on_device) + draw_padding(seed);
    draw.ends_with_block = random_below(seed, 2);
    return draw;
}

static bool array_fits(const struct draw *draw)
{
    const struct copy_placement *array = &draw->trial.copy.on_device;
    size_t depth = draw->trial.device_size / array->pitch / array->height;
    size_t longest = MAX(array->pitch / draw->element_size, MAX(array->height, depth));
    return longest <= (depth > 1 ? SOLID_ARRAY_LIMIT : FLAT_ARRAY_LIMIT);
}

static bool fits(const struct draw *draw)
{
    const struct trial *trial = &draw->trial;
    return trial->host_size <= CAPACITY && trial->device_size <= CAPACITY &&
           trial->copy.height * trial->copy.depth <= ROW_LIMIT &&
           (!draw->element_size || array_fits(draw));
}

/* A linear copy reaches only 1D arrays, which are too small to stage, so those are rare. */
static bool draws_an_array(uint64_t *seed, enum copy_function function)
{
    return function != COPY_UNIFIED && random_below(seed, function == COPY_TYPED ? 10 : 3) == 0;
}

struct draw draw_valid(uint64_t *seed)
{
    enum copy_function function = (enum copy_function)ONE_OF(
        seed, COPY_UNIFIED, COPY_TYPED, COPY_2D, COPY_2D_UNALIGNED, COPY_3D, COPY_3D);
    size_t element_size = draws_an_array(seed, function) ? ONE_OF(seed, 1, 2, 4, 8, 16) : 0;
    /* Small copies always fit, so a new size for each attempt would favour them. */
    size_t size = element_size && function == COPY_TYPED ? of_any_scale(seed, FLAT_ARRAY_LIMIT)
                                                         : draw_size(seed);
    for (;;) {
        struct draw draw = draw_any(seed, function, size, element_size);
        if (fits(&draw))
            return draw;
    }
}

struct draw draw_largest(uint64_t *seed)
{
    struct copy copy = {.function = random_below(seed, 2) ? COPY_UNIFIED : COPY_TYPED,
                        .width = CAPACITY,
                        .height = 1,
                        .depth = 1};
    return (struct draw){.trial = {.copy = copy, .host_size = CAPACITY, .device_size = CAPACITY}};
}
