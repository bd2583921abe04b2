#include "base/mappings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows the addresses in such a mapping's line: its rights, offset, device and inode. */
#define ANONYMOUS " rw-p 00000000 00:00 0 "

/* The lines are in order of address. */
struct listing {
    FILE *stream;
    char *line;
    size_t capacity;
    uintptr_t from, to;
    const char *rest; /* of the line */
};

static struct listing open_listing(void)
{
    /* Closed on exec, and no cancellation point. */
    return (struct listing){.stream = fopen("/proc/self/maps", "rec")};
}

static void close_listing(struct listing *listing)
{
    free(listing->line);
    if (listing->stream)
        fclose(listing->stream);
}

/* Reads on to the mapping that holds the address. False if none does. */
static bool advance_to(struct listing *listing, uintptr_t address)
{
    while (listing->stream && getline(&listing->line, &listing->capacity, listing->stream) > 0) {
        char *rest = NULL;
        listing->from = strtoul(listing->line, &rest, 16);
        listing->to = strtoul(rest + 1, &rest, 16);
        listing->rest = rest;
        if (address < listing->to)
            return listing->from <= address;
    }
    return false;
}

bool mappings_are_anonymous(const void *start, size_t size)
{
    struct listing listing = open_listing();
    uintptr_t covered = (uintptr_t)start;
    while (covered - (uintptr_t)start < size && advance_to(&listing, covered) &&
           strncmp(listing.rest, ANONYMOUS, strlen(ANONYMOUS)) == 0)
        covered = listing.to;
    close_listing(&listing);
    return covered - (uintptr_t)start >= size;
}

char *mappings_file_at(uintptr_t address)
{
    struct listing listing = open_listing();
    const char *path = advance_to(&listing, address) ? strchr(listing.rest, '/') : NULL;
    char *copy = path ? strndup(path, strcspn(path, "\n")) : NULL;
    close_listing(&listing);
    return copy;
}
