/* Each function moves a valid copy to a limit, or returns false if the copy has no such limit. */
#include "tests/copy_stress/draw.h"

#include <sys/param.h>

static bool has_rows(const struct copy *copy)
{
    return copy->function >= COPY_2D;
}

/* An array's pitch and height are not the copy's to choose. */
static struct copy_placement *either_pitched_side(uint64_t *seed, struct draw *draw)
{
    struct copy *copy = &draw->trial.copy;
    return draw->element_size || random_below(seed, 2) ? &copy->on_host : &copy->on_device;
}

static struct copy_placement *either_side(uint64_t *seed, struct copy *copy)
{
    return random_below(seed, 2) ? &copy->on_host : &copy->on_device;
}

static bool narrow_a_pitch(uint64_t *seed, struct draw *draw)
{
    size_t width = draw->trial.copy.width;
    struct copy_placement *side = either_pitched_side(seed, draw);
    side->pitch = ONE_OF(seed, side->x + width, side->x + width - 1, width, width - 1, 0);
    return has_rows(&draw->trial.copy);
}

static bool lower_the_slices(uint64_t *seed, struct draw *draw)
{
    size_t height = draw->trial.copy.height;
    struct copy_placement *side = either_pitched_side(seed, draw);
    side->height = ONE_OF(seed, side->y + height, side->y + height - 1, height, height - 1, 0);
    return draw->trial.copy.function == COPY_3D;
}

static bool shift_to_the_last_column(uint64_t *seed, struct draw *draw)
{
    struct copy_placement *side = either_side(seed, &draw->trial.copy);
    side->x = side->pitch - draw->trial.copy.width + ONE_OF(seed, 0, 1, draw->element_size);
    return has_rows(&draw->trial.copy) || draw->element_size;
}

static bool shift_to_the_last_row(uint64_t *seed, struct draw *draw)
{
    struct copy_placement *side = either_side(seed, &draw->trial.copy);
    side->y = side->height - draw->trial.copy.height + random_below(seed, 2);
    return has_rows(&draw->trial.copy);
}

static bool shift_to_the_last_slice(uint64_t *seed, struct draw *draw)
{
    struct copy *copy = &draw->trial.copy;
    size_t depth = draw->trial.device_size / copy->on_device.pitch / copy->on_device.height;
    copy->on_device.z = depth - copy->depth + random_below(seed, 2);
    return draw->element_size && copy->function == COPY_3D;
}

static bool split_an_element(uint64_t *seed, struct draw *draw)
{
    struct copy *copy = &draw->trial.copy;
    copy->width--;
    copy->on_device.x += random_below(seed, 2);
    return draw->element_size > 1;
}

static bool give_one_row_any_pitch(uint64_t *seed, struct draw *draw)
{
    struct copy *copy = &draw->trial.copy;
    copy->width *= copy->height * copy->depth;
    copy->height = copy->depth = 1;
    copy->on_host = copy->on_device = (struct copy_placement){.pitch = copy->width, .height = 1};
    struct copy_placement *side = either_side(seed, copy);
    side->pitch = ONE_OF(seed, 0, copy->width - 1, INT32_MAX, (size_t)INT32_MAX + 1);
    return has_rows(copy) && !draw->element_size;
}

static bool copy_nothing(uint64_t *seed, struct draw *draw)
{
    struct copy *copy = &draw->trial.copy;
    size_t *extents[] = {&copy->width, &copy->height, &copy->depth};
    *extents[random_below(seed, 3)] = 0;
    return copy->function == COPY_3D;
}

static bool end_with_the_block(uint64_t *seed, struct draw *draw)
{
    const struct copy *copy = &draw->trial.copy;
    draw->ends_with_block = true;
    draw->trial.device_size = span_of(copy, &copy->on_device) - random_below(seed, 2);
    return !draw->element_size && copy->width > 1;
}

static bool (*const changes[])(uint64_t *, struct draw *) = {
    narrow_a_pitch,          lower_the_slices, shift_to_the_last_column, shift_to_the_last_row,
    shift_to_the_last_slice, split_an_element, give_one_row_any_pitch,   copy_nothing,
    end_with_the_block};

/* Rows that have moved must stay in what is checked, unless they are meant to leave the block. */
static bool cover_the_rows(struct draw *draw)
{
    struct trial *trial = &draw->trial;
    const struct copy *copy = &trial->copy;
    if (!copy->width || !copy->height || !copy->depth)
        return true;
    trial->host_size = MAX(trial->host_size, span_of(copy, &copy->on_host));
    if (!draw->element_size && !draw->ends_with_block)
        trial->device_size = MAX(trial->device_size, span_of(copy, &copy->on_device));
    return trial->host_size <= CAPACITY && trial->device_size <= CAPACITY;
}

struct draw draw_borderline(uint64_t *seed)
{
    size_t change = random_below(seed, sizeof changes / sizeof *changes);
    for (;;) {
        struct draw draw = draw_valid(seed);
        draw.ends_with_block = false; /* or moved rows could start in the next block */
        if (changes[change](seed, &draw) && cover_the_rows(&draw))
            return draw;
    }
}
