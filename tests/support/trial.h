/*
 * A copy whose two sides start with known contents, so that every byte can be checked afterwards.
 * The device's side is written and read through pinned memory, which gpupool does not stage.
 */
#pragma once

#include "tests/support/copy.h"

struct trial {
    struct copy copy;
    size_t host_size, device_size; /* of all that is checked, the padding included */
    const unsigned char *host_before;
    const unsigned char *device_before; /* pinned */
    unsigned char *mirror;              /* pinned; gets the device's contents */
};

/* Pinned memory that does not repeat itself, for the sides to start with parts of. */
const unsigned char *trial_make_noise(size_t size);

/* Untouched pageable memory, between two pages that may not be touched. */
unsigned char *trial_map(size_t size);
void trial_unmap(unsigned char *start, size_t size);

/* Creates the array that `on_device` and `device_size` describe. Elements are a power of two. */
void trial_create_array(struct trial *trial, size_t element_size);

/* Each of the rest works in the copy's stream, and waits for it. */
void trial_fill_device(const struct trial *trial);
void trial_fill(const struct trial *trial);
void trial_read_device(const struct trial *trial);

/* The destination has the rows and its old padding, and the source is as it was. The host's side is
 * read first, with no wait. A wrong byte is reported on stderr. */
bool trial_has_arrived(const struct trial *trial);

/* The device's half of that, for an upload whose source has been used again. */
bool trial_has_reached_device(const struct trial *trial);

bool trial_is_unchanged(const struct trial *trial);
