#include "base/mappings.h"

#include "base/prefix.h"
#include "base/timeouts.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

/* The kernel's struct procmap_query, which headers before Linux 6.11 lack. */
struct query {
    uint64_t size, flags, address;
    uint64_t from, to, rights, page_size, offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
};
#define QUERY _IOWR('f', 17, struct query)
enum { MAY_READ = 1, MAY_WRITE = 2, MAY_EXECUTE = 4, IS_SHARED = 8 };

struct mapping {
    uintptr_t from, to;
    uint64_t rights, offset, inode, major;
    const char *name; /* until the reader's next use */
};

struct reader {
    FILE *stream;
    char *text;
    size_t capacity;
    size_t lines_left;
};

static struct reader open_reader(size_t most_lines)
{
    /* Closed on exec, and no cancellation point. */
    return (struct reader){.stream = fopen("/proc/self/maps", "rec"),
                           .text = malloc(PATH_MAX),
                           .capacity = PATH_MAX,
                           .lines_left = most_lines};
}

static void close_reader(struct reader *reader)
{
    free(reader->text);
    if (reader->stream)
        fclose(reader->stream);
}

static bool ask_kernel(struct reader *reader, uintptr_t address, struct mapping *mapping)
{
    struct query query = {.size = sizeof query,
                          .address = address,
                          .name_size = PATH_MAX,
                          .name = (uintptr_t)reader->text};
    reader->text[0] = '\0';
    if (ioctl(fileno(reader->stream), QUERY, &query) != 0)
        return false;
    *mapping = (struct mapping){.from = query.from,
                                .to = query.to,
                                .rights = query.rights,
                                .offset = query.offset,
                                .inode = query.inode,
                                .major = query.major,
                                .name = reader->text};
    return true;
}

/* After the addresses, a line has the rights, the offset, the device, the inode and the name. */
static bool parse_rest(char *rest, struct mapping *mapping)
{
    if (strlen(rest) < sizeof " rw-p")
        return false;
    mapping->rights = (rest[1] == 'r' ? MAY_READ : 0U) | (rest[2] == 'w' ? MAY_WRITE : 0U) |
                      (rest[3] == 'x' ? MAY_EXECUTE : 0U) | (rest[4] == 's' ? IS_SHARED : 0U);
    mapping->offset = strtoull(rest + strlen(" rw-p"), &rest, 16);
    mapping->major = strtoull(rest, &rest, 16);
    mapping->inode = strtoull(rest + strcspn(rest, " "), &rest, 10);
    rest[strcspn(rest, "\n")] = '\0';
    mapping->name = rest + strspn(rest, " ");
    return true;
}

/* The lines are in order of address. */
static bool read_on_to(struct reader *reader, uintptr_t address, struct mapping *mapping)
{
    while (reader->lines_left > 0 &&
           getline(&reader->text, &reader->capacity, reader->stream) > 0) {
        reader->lines_left--;
        char *rest = NULL;
        mapping->from = strtoul(reader->text, &rest, 16);
        mapping->to = strtoul(rest + 1, &rest, 16);
        if (address < mapping->to)
            return mapping->from <= address && parse_rest(rest, mapping);
    }
    return false;
}

/* The mapping that holds an address, which is above any that the reader was asked for before. */
static bool find(struct reader *reader, uintptr_t address, struct mapping *mapping)
{
    return reader->stream && reader->text &&
           (ask_kernel(reader, address, mapping) ||
            (errno != ENOENT && read_on_to(reader, address, mapping)));
}

/* The kernel's own names for shared memory. A container can have a disk's folder as /dev/shm. */
static bool names_shared_memory(const char *name)
{
    struct statfs status;
    if (starts_with(name, "/dev/shm/"))
        return statfs("/dev/shm", &status) == 0 && status.f_type == TMPFS_MAGIC;
    return strcmp(name, "/dev/zero (deleted)") == 0 || starts_with(name, "[anon_shmem:") ||
           starts_with(name, "/memfd:") || starts_with(name, "/SYSV");
}

static enum backing backing_of(const struct mapping *mapping)
{
    if (mapping->major != 0)
        return BACKING_OTHER;
    if (mapping->rights == (MAY_READ | MAY_WRITE) && mapping->inode == 0)
        return BACKING_PRIVATE;
    if (mapping->rights == (MAY_READ | MAY_WRITE | IS_SHARED) && names_shared_memory(mapping->name))
        return BACKING_SHARED;
    return BACKING_OTHER;
}

static struct backed_range walk(struct reader *reader, uintptr_t start, size_t size)
{
    struct backed_range range = {.backing = BACKING_OTHER};
    struct mapping mapping = {.to = start};
    for (; mapping.to - start < size; range.mapping_count++) {
        enum backing next =
            find(reader, mapping.to, &mapping) ? backing_of(&mapping) : BACKING_OTHER;
        if (next == BACKING_OTHER || (range.mapping_count > 0 && next != range.backing))
            return (struct backed_range){.backing = BACKING_OTHER};
        range.backing = next;
        range.offset = mapping.offset + start - mapping.from;
    }
    return range;
}

struct backed_range mappings_behind(const void *start, size_t size, size_t most_lines)
{
    /* Readings that run out of lines take at most 1% of the time. */
    static _Atomic size_t too_few_lines;
    static _Atomic uint64_t retry_at;
    uint64_t began = clock_nanoseconds();
    if (most_lines <= too_few_lines && began < retry_at)
        return (struct backed_range){.backing = BACKING_OTHER};
    struct reader reader = open_reader(most_lines);
    struct backed_range range = walk(&reader, (uintptr_t)start, size);
    close_reader(&reader);
    if (reader.lines_left == 0) {
        too_few_lines = most_lines;
        retry_at = clock_next_due(began, LONGEST_MAPPINGS_PAUSE);
    }
    return range;
}

char *mappings_file_at(uintptr_t address)
{
    struct reader reader = open_reader(SIZE_MAX);
    struct mapping mapping;
    bool is_file = find(&reader, address, &mapping) && mapping.name[0] == '/';
    char *copy = is_file ? strdup(mapping.name) : NULL;
    close_reader(&reader);
    return copy;
}
