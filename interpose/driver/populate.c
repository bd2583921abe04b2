#include "interpose/driver/populate.h"

#include "base/mappings.h"
#include "base/numa.h"
#include "base/parallel_for.h"
#include "base/sandbox.h"
#include "pool/size_class.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Each part of new memory is a mapping, and a process may have only some 65,000 of those. */
enum { PART_LIMIT = 32, LEAST_PART = POPULATE_LEAST_SIZE / 2 };

/* Any more would only queue for the kernel's locks. */
enum { THREADS_FOR_ONE_MAPPING = 8, THREADS_FOR_SMALL_SHARED_PAGES = 4 };

/* A line of /proc/self/maps takes about a tenth as long to read as this much takes to pin. */
enum { BYTES_FOR_A_LINE = 16 << 10 };

struct range {
    char *start;
    size_t size;
};

struct area {
    struct range whole;
    size_t part_size;
    atomic_bool wants_huge_pages;
    char *alias; /* for the program's shared memory: see map_alias() */
};

static size_t small_page(void)
{
    return (size_t)getpagesize();
}

static size_t part_size_for(size_t size)
{
    return MAX(LEAST_PART, roundup(howmany(size, PART_LIMIT), SIZE_PAGE));
}

static size_t part_count(const struct area *area)
{
    return howmany(area->whole.size, area->part_size);
}

static struct range part_of(const struct area *area, size_t part)
{
    size_t offset = part * area->part_size;
    return (struct range){.start = area->whole.start + offset,
                          .size = MIN(area->part_size, area->whole.size - offset)};
}

static void touch(struct range range, size_t step)
{
    for (size_t at = 0; at < range.size; at += step)
        ((volatile char *)range.start)[at] = 0;
}

/*
 * Shared memory gets no huge pages by a fault on most hosts, but can be collapsed into them. Each
 * needs one small page to replace, and lands on that page's node.
 */
static void collapse(struct area *area, struct range range)
{
    /* On a fragmented host each further attempt would compact memory in vain. */
    if (madvise(range.start, range.size, ADVICE_COLLAPSE) != 0 && errno != EAGAIN)
        area->wants_huge_pages = false;
}

static void populate_new_part(size_t part, void *data)
{
    struct area *area = data;
    struct range range = part_of(area, part);
    if (area->wants_huge_pages) {
        touch(range, SIZE_PAGE);
        collapse(area, range);
    }
    if (madvise(range.start, range.size, ADVICE_POPULATE_WRITE) != 0 && errno == EINVAL)
        touch(range, small_page());
}

static char *reserve_aligned(size_t size)
{
    char *range = mmap(NULL, size + SIZE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)range % SIZE_PAGE;
    if (lead > 0)
        munmap(range, lead);
    munmap(range + lead + size, SIZE_PAGE - lead);
    return range + lead;
}

/* Threads that fill one shared mapping with small pages would queue for its lock. */
static bool map_parts(const struct area *area)
{
    for (size_t part = 0; part < part_count(area); part++) {
        struct range range = part_of(area, part);
        if (mmap(range.start, range.size, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
            return false;
    }
    return true;
}

void *populate_new(size_t size)
{
    struct area area = {.whole = {.start = reserve_aligned(size), .size = size},
                        .part_size = part_size_for(size),
                        .wants_huge_pages = !numa_interleaves()};
    if (!area.whole.start)
        return NULL;
    if (!map_parts(&area)) {
        munmap(area.whole.start, size);
        return NULL;
    }
    parallel_for(PARALLEL_LIMIT, part_count(&area), populate_new_part, &area);
    return area.whole.start;
}

/* Judged by the page in the middle, since an allocator writes its header at the start. */
static bool is_untouched(struct range range)
{
    unsigned char is_resident = 0;
    size_t middle = range.size / 2 / small_page() * small_page();
    return mincore(range.start + middle, 1, &is_resident) == 0 && !(is_resident & 1);
}

/* touch(), for memory that may have contents. A load would raise a signal if tmpfs were full. */
static bool populate_every(struct range range, size_t step)
{
    for (size_t at = 0; at < range.size; at += step)
        if (madvise(range.start + at, small_page(), ADVICE_POPULATE_READ) != 0)
            return false;
    return true;
}

/* On an older kernel the driver does the work. A write from here could undo another thread's. */
static void populate_part_if_untouched(size_t part, void *data)
{
    struct area *area = data;
    struct range range = part_of(area, part);
    if (!is_untouched(range))
        return;
    if (area->wants_huge_pages && populate_every(range, SIZE_PAGE))
        collapse(area, (struct range){.start = area->alias + (range.start - area->whole.start),
                                      .size = range.size});
    madvise(range.start, range.size, ADVICE_POPULATE_WRITE);
}

/*
 * Shared memory collapses only where addresses and offsets are both multiples of 2 MiB, which the
 * program's mapping seldom has. So the same memory is mapped again, on such a boundary; or NULL.
 */
static char *map_alias(struct range range)
{
    char *copy = mremap(range.start, 0, range.size, MREMAP_MAYMOVE);
    if (copy == MAP_FAILED)
        return NULL;
    char *place =
        madvise(copy, range.size, MADV_DONTFORK) == 0 ? reserve_aligned(range.size) : NULL;
    if (place &&
        mremap(copy, range.size, range.size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place)
        return place;
    /* A move that fails may have unmapped `place`, which another thread could own by now. */
    munmap(copy, range.size);
    return NULL;
}

/* A kernel before 6.4 would put zeros in holes for which a userfaultfd has the contents. */
static bool collapsing_is_safe(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.4") >= 0;
}

/* The driver is left the two ends of the range, which fill no huge page. */
static void populate_shared(struct range whole, struct backed_range backed)
{
    size_t lead = -backed.offset % SIZE_PAGE;
    struct area area = {
        .whole = {.start = whole.start + lead, .size = (whole.size - lead) / SIZE_PAGE * SIZE_PAGE},
        .part_size = part_size_for(whole.size)};
    if (backed.mapping_count == 1 && collapsing_is_safe() && !numa_interleaves_at(whole.start))
        area.alias = map_alias(area.whole);
    area.wants_huge_pages = area.alias != NULL;
    size_t threads = area.alias ? THREADS_FOR_ONE_MAPPING : THREADS_FOR_SMALL_SHARED_PAGES;
    parallel_for(threads, part_count(&area), populate_part_if_untouched, &area);
    if (area.alias)
        munmap(area.alias, area.whole.size);
}

void populate_untouched(void *start, size_t size)
{
    size_t lead = (uintptr_t)start % small_page();
    struct area area = {.whole = {.start = (char *)start - lead, .size = size + lead},
                        .part_size = part_size_for(size)};
    size_t untouched = 0;
    for (size_t part = 0; part < part_count(&area); part++)
        untouched += is_untouched(part_of(&area, part));
    if (untouched < 2 || sandbox_has_tightened())
        return;
    /* The driver may refuse to pin a file's pages, which populating would have read or dirtied. */
    struct backed_range backed = mappings_behind(area.whole.start, area.whole.size,
                                                 untouched * area.part_size / BYTES_FOR_A_LINE);
    if (backed.backing == BACKING_PRIVATE)
        parallel_for(THREADS_FOR_ONE_MAPPING, part_count(&area), populate_part_if_untouched, &area);
    else if (backed.backing == BACKING_SHARED)
        populate_shared(area.whole, backed);
}
