#include "tests/support/trial.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const unsigned char *trial_make_noise(size_t size)
{
    uint64_t *words = host_pointer(allocate(ON_HOST, size));
    for (uint64_t i = 0; i < size / sizeof *words; i++) {
        uint64_t word = (i + 1) * 0x9e3779b97f4a7c15U;
        words[i] = (word ^ word >> 29) * 0xbf58476d1ce4e5b9U;
    }
    return (const unsigned char *)words;
}

unsigned char *trial_map(size_t size)
{
    size_t page = (size_t)getpagesize();
    unsigned char *start =
        mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    OK(mprotect(start + page, size, PROT_READ | PROT_WRITE));
    return start + page;
}

void trial_unmap(unsigned char *start, size_t size)
{
    size_t page = (size_t)getpagesize();
    OK(munmap(start - page, size + 2 * page));
}

static size_t array_depth(const struct trial *trial)
{
    return trial->device_size / trial->copy.on_device.pitch / trial->copy.on_device.height;
}

void trial_create_array(struct trial *trial, size_t element_size)
{
    struct copy *copy = &trial->copy;
    bool has_words = element_size >= sizeof(float);
    CUDA_ARRAY3D_DESCRIPTOR descriptor = {
        .Width = copy->on_device.pitch / element_size,
        .Height = copy->function == COPY_TYPED ? 0 : copy->on_device.height,
        .Depth = array_depth(trial) > 1 ? array_depth(trial) : 0,
        .Format = has_words ? CU_AD_FORMAT_FLOAT : CU_AD_FORMAT_UNSIGNED_INT8,
        .NumChannels = (unsigned)(has_words ? element_size / sizeof(float) : element_size),
    };
    OK(cu.Array3DCreate(&copy->array, &descriptor));
}

static void copy_whole_device(const struct trial *trial, enum copy_direction direction,
                              const unsigned char *pinned)
{
    const struct copy *copy = &trial->copy;
    struct copy whole = {.direction = direction,
                         .is_async = true,
                         .stream = copy_stream(copy),
                         .host = (unsigned char *)pinned,
                         .device = copy->device,
                         .array = copy->array,
                         .width = trial->device_size};
    if (copy->array) {
        whole.function = COPY_3D;
        whole.width = whole.on_host.pitch = copy->on_device.pitch;
        whole.height = whole.on_host.height = copy->on_device.height;
        whole.depth = array_depth(trial);
    }
    OK(copy_try(&whole));
    OK(cu.StreamSynchronize(whole.stream));
}

void trial_fill_device(const struct trial *trial)
{
    copy_whole_device(trial, COPY_UP, trial->device_before);
}

void trial_fill(const struct trial *trial)
{
    memcpy(trial->copy.host, trial->host_before, trial->host_size);
    trial_fill_device(trial);
}

void trial_read_device(const struct trial *trial)
{
    copy_whole_device(trial, COPY_DOWN, trial->mirror);
}

struct view {
    const char *name;
    const unsigned char *now, *before;
    size_t size;
    const struct copy_placement *placement;
};

static struct view host_of(const struct trial *trial)
{
    return (struct view){.name = "host",
                         .now = trial->copy.host,
                         .before = trial->host_before,
                         .size = trial->host_size,
                         .placement = &trial->copy.on_host};
}

static struct view device_of(const struct trial *trial)
{
    return (struct view){.name = "device",
                         .now = trial->mirror,
                         .before = trial->device_before,
                         .size = trial->device_size,
                         .placement = &trial->copy.on_device};
}

static bool holds(struct view view, size_t start, size_t end, const unsigned char *expected)
{
    if (memcmp(view.now + start, expected, end - start) == 0)
        return true;
    size_t at = start;
    while (at < end - 1 && view.now[at] == expected[at - start])
        at++;
    fprintf(stderr, "byte %zu of the %s is %d, not %d, and was %d\n", at, view.name, view.now[at],
            expected[at - start], view.before[at]);
    return false;
}

static bool is_as_before(struct view view, size_t start, size_t end)
{
    return holds(view, start, end, view.before + start);
}

static bool has_received(const struct copy *copy, struct view to, struct view from)
{
    size_t checked = 0;
    for (size_t z = 0; z < copy->depth; z++) {
        for (size_t y = 0; y < copy->height; y++) {
            size_t row = copy_row_offset(to.placement, y, z);
            const unsigned char *sent = from.before + copy_row_offset(from.placement, y, z);
            if (!is_as_before(to, checked, row) || !holds(to, row, row + copy->width, sent))
                return false;
            checked = row + copy->width;
        }
    }
    return is_as_before(to, checked, to.size);
}

bool trial_has_reached_device(const struct trial *trial)
{
    trial_read_device(trial);
    return has_received(&trial->copy, device_of(trial), host_of(trial));
}

bool trial_has_arrived(const struct trial *trial)
{
    if (trial->copy.direction == COPY_UP)
        return is_as_before(host_of(trial), 0, trial->host_size) && trial_has_reached_device(trial);
    if (!has_received(&trial->copy, host_of(trial), device_of(trial)))
        return false;
    trial_read_device(trial);
    return is_as_before(device_of(trial), 0, trial->device_size);
}

bool trial_is_unchanged(const struct trial *trial)
{
    trial_read_device(trial);
    return is_as_before(host_of(trial), 0, trial->host_size) &&
           is_as_before(device_of(trial), 0, trial->device_size);
}
