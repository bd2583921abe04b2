/*
 * The lowest free address is always the next used, so stale records show at once. Small blocks of
 * one memory share pages, and a page is charged as a whole.
 */
#include "tests/sim/sim.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

#define ARENA_SIZE (8192 * MIB)
#define PAGE (2 * MIB)

static int arena_file; /* a file, so that another process can import from it */
static uint64_t arena;
static struct allocation *allocations; /* by address, and then those registered */
static unsigned long long last_buffer_id;
/* The small block that was placed last, unless something has been released since. */
static struct allocation *last_small;

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static void map_file(uint64_t address, size_t size, int sharing, int file, uint64_t offset)
{
    if (mmap(host_pointer(address), size, PROT_READ | PROT_WRITE, sharing | MAP_FIXED, file,
             (off_t)offset) == MAP_FAILED)
        abort();
}

static void map_arena(void)
{
    arena_file = memfd_create("simulated-gpu", MFD_CLOEXEC);
    void *start = mmap(NULL, ARENA_SIZE + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arena = round_up((uintptr_t)start, PAGE);
    if (ftruncate(arena_file, ARENA_SIZE) != 0 || start == MAP_FAILED)
        abort();
    map_file(arena, ARENA_SIZE, MAP_SHARED, arena_file, 0);
}

static void return_to_file(struct allocation *allocation)
{
    if (allocation->filled_lazily)
        map_file(allocation->address, allocation->footprint, MAP_SHARED, arena_file,
                 allocation->address - arena);
    allocation->filled_lazily = false;
}

/* Managed memory is paged, and so fits whatever else is on the device. */
static int memory_of(enum allocation_type type, CUcontext context)
{
    return type == PINNED || type == MANAGED ? SIM_HOST : context->device;
}

static uint64_t end_of(const struct allocation *allocation)
{
    return allocation->address + allocation->footprint;
}

/* The link at which a small block fits into a page that is in use, or NULL. */
static struct allocation **place_in_page(struct allocation *new)
{
    /* What did not fit before an equal block does not now, so many such blocks take linear time. */
    bool resumes =
        last_small && last_small->memory == new->memory && last_small->footprint == new->footprint;
    uint64_t gap = resumes ? last_small->address : arena;
    for (struct allocation **link = resumes ? &last_small : &allocations;
         *link && !(*link)->registered;) {
        const struct allocation *old = *link;
        uint64_t page = old->address / PAGE * PAGE;
        bool is_alike = old->memory == new->memory && old->footprint < PAGE;
        new->address = gap > page ? gap : page;
        if (is_alike && end_of(new) <= old->address)
            return link;
        link = &(*link)->next;
        gap = new->address = end_of(old);
        bool is_last = !*link || (*link)->address / PAGE * PAGE != page;
        if (is_alike && is_last && end_of(new) <= page + PAGE)
            return link;
    }
    return NULL;
}

static struct allocation **place_on_new_pages(struct allocation *new)
{
    struct allocation **link = &allocations;
    size_t size = round_up(new->footprint, PAGE);
    for (new->address = arena;
         *link && !(*link)->registered &&new->address + size > (*link)->address;
         link = &(*link)->next)
        new->address = round_up(end_of(*link), PAGE);
    if (end_of(new) > arena + ARENA_SIZE)
        abort();
    return link;
}

static bool charge(struct allocation *allocation)
{
    size_t size = round_up(allocation->footprint, PAGE);
    if (sim_charge(allocation->memory, size) ||
        (sim_pool_release_kept(allocation->memory) && sim_charge(allocation->memory, size)))
        return true;
    if (allocation->type != DEVICE || !getenv("SIM_SPILLS"))
        return false;
    allocation->memory = SIM_HOST;
    return sim_charge(SIM_HOST, size);
}

static void refund(struct allocation *allocation)
{
    const struct allocation *other = allocation->footprint < PAGE ? allocations : NULL;
    while (other && (other == allocation || other->memory != allocation->memory ||
                     other->address / PAGE != allocation->address / PAGE))
        other = other->next;
    if (allocation->registered)
        sim_refund(SIM_HOST, allocation->size);
    else if (!other)
        sim_refund(allocation->memory, round_up(allocation->footprint, PAGE));
    allocation->memory = SIM_NOWHERE;
}

static void wipe(const struct allocation *allocation)
{
    fallocate(arena_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)(allocation->address - arena), (off_t)allocation->footprint);
}

struct allocation *sim_allocate(enum allocation_type type, size_t size, CUcontext context)
{
    size_t unit = size <= MIB ? 512 : PAGE;
    if (size > ARENA_SIZE)
        return NULL;
    if (!arena)
        map_arena();

    struct allocation *allocation = malloc(sizeof *allocation);
    *allocation = (struct allocation){
        .size = size,
        .footprint = round_up(size, unit),
        .type = type,
        .memory = memory_of(type, context),
        .context = context->owner,
        .buffer_id = ++last_buffer_id,
    };
    struct allocation **link = unit < PAGE ? place_in_page(allocation) : NULL;
    if (!link && !charge(allocation)) {
        free(allocation);
        return NULL;
    }
    link = link ?: place_on_new_pages(allocation);
    allocation->next = *link;
    *link = allocation;
    last_small = allocation->footprint < PAGE ? allocation : NULL;

    if (unit == PAGE)
        wipe(allocation);
    else
        memset(host_pointer(allocation->address), 0xa5, size);
    return allocation;
}

struct allocation *sim_register(uint64_t address, size_t size, CUcontext context)
{
    if (!sim_charge(SIM_HOST, size))
        return NULL;
    struct allocation *allocation = malloc(sizeof *allocation);
    *allocation = (struct allocation){.address = address,
                                      .size = size,
                                      .footprint = size,
                                      .type = PINNED,
                                      .memory = SIM_NOWHERE,
                                      .context = context->owner,
                                      .registered = true,
                                      .buffer_id = ++last_buffer_id};
    LL_APPEND(allocations, allocation);
    return allocation;
}

/* The real driver unmaps a freed block's pages. */
static void reset_pages(const struct allocation *allocation)
{
    if (allocation->footprint < PAGE)
        return;
    mprotect(host_pointer(allocation->address), allocation->footprint, PROT_READ | PROT_WRITE);
    madvise(host_pointer(allocation->address), allocation->footprint, MADV_DOFORK);
}

static void release_where(const struct allocation *only, CUcontext context)
{
    last_small = NULL;
    for (struct allocation **link = &allocations; *link;) {
        struct allocation *allocation = *link;
        bool goes =
            allocation == only || (context && allocation->context == context && !allocation->pool);
        if (goes)
            refund(allocation);
        if (goes && allocation->pool)
            sim_pool_take_back(allocation);
        if (goes && allocation->inherited) {
            /* The child keeps the pages, so here their addresses are not used again. */
            allocation->type = LEFT_TO_CHILD;
            allocation->context = NULL;
            link = &allocation->next;
        } else if (goes) {
            if (allocation->type == PINNED && !allocation->registered)
                reset_pages(allocation);
            return_to_file(allocation);
            if (!only && allocation->footprint >= PAGE && !allocation->registered)
                wipe(allocation);
            *link = allocation->next;
            free(allocation);
        } else {
            link = &allocation->next;
        }
    }
}

void sim_release(struct allocation *allocation)
{
    release_where(allocation, NULL);
}

void sim_release_all(CUcontext context)
{
    release_where(NULL, context);
}

void sim_share_pinned_memory(void)
{
    struct allocation *allocation = NULL;
    LL_FOREACH (allocations, allocation)
        allocation->inherited |= allocation->type == PINNED && !allocation->registered;
}

struct allocation *sim_find(uint64_t address)
{
    struct allocation *allocation = NULL;
    LL_FOREACH (allocations, allocation)
        if (address - allocation->address < allocation->size && allocation->type < INTERNAL)
            break;
    return allocation;
}

/* Writing a whole card would take seconds, so a large fill maps one page many times, copy-on-write.
 * Takes the lock itself, and returns how many bytes it has filled. */
size_t sim_fill_lazily(uint64_t address, int value, size_t size)
{
    if (size < 16 * MIB || address % PAGE != 0)
        return 0;
    size_t done = 0;
    sim_lock();
    struct allocation *allocation = sim_find(address);
    if (allocation && allocation->type == DEVICE && !allocation->exported) {
        int page = memfd_create("filled-page", MFD_CLOEXEC);
        if (write(page, memset(host_pointer(address), value, PAGE), PAGE) != PAGE)
            abort();
        for (; done + PAGE <= size; done += PAGE)
            map_file(address + done, PAGE, MAP_PRIVATE, page, 0);
        close(page);
        allocation->filled_lazily = true;
    }
    sim_unlock();
    return done;
}

/* An importer sees only what is in the file. */
void sim_export(struct allocation *allocation, int *file, uint64_t *offset)
{
    *file = arena_file;
    *offset = allocation->address - arena;
    if (allocation->filled_lazily &&
        pwrite(*file, host_pointer(allocation->address), allocation->size, (off_t)*offset) < 0)
        abort();
    return_to_file(allocation);
    allocation->exported = true;
}
