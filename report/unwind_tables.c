/*
 * Finds the description of a frame for libgcc's unwinder, in place of libgcc's own search. That one
 * takes the loader's lock unless GCC 12 or later was built for glibc 2.35 or later, and so can wait
 * for a thread that waits for ours. The linker's --wrap sends only gpupool's copy of libgcc here.
 */
#include "report/module.h"

#include <string.h>

/* The section .eh_frame_hdr. Its offsets are from its own start. */
struct frame_index {
    uint8_t format[4];
    int32_t descriptions;
    uint32_t count;
    struct entry {
        int32_t function, description;
    } entries[]; /* in the order of the functions */
};

/* Version 1, with 32-bit numbers throughout. Linkers write no other unless a module is huge. */
static const uint8_t usual_format[] = {1, 0x1b, 0x03, 0x3b};

/* The start of a DWARF FDE, if its numbers have 32 bits and `function` is from its own address. */
struct description {
    uint32_t size;
    int32_t common_part, function, function_size;
};

struct bases {
    const void *text, *data, *function;
};

const void *__real__Unwind_Find_FDE(const char *pc, struct bases *bases);
const void *__wrap__Unwind_Find_FDE(const char *pc, struct bases *bases);

/* The last that starts at or before the offset, or else the first. */
static const struct entry *entry_for(const struct frame_index *index, ptrdiff_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = index->count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (index->entries[middle].function <= offset)
            low = middle;
        else
            high = middle;
    }
    return &index->entries[low];
}

/* With 64-bit numbers, the place of the size holds the upper half of `function`: 0 or -1. */
static bool is_usual(const struct description *description, const char *function)
{
    return (const char *)&description->function + description->function == function &&
           description->function_size > 0;
}

__attribute__((used)) const void *__wrap__Unwind_Find_FDE(const char *pc, struct bases *bases)
{
    const struct frame_index *index = mapping_at((uintptr_t)pc).frame_index;
    if (!index)
        return NULL;
    if (memcmp(index->format, usual_format, sizeof usual_format) != 0 || index->count == 0)
        return __real__Unwind_Find_FDE(pc, bases);

    const char *origin = (const char *)index;
    const struct entry *entry = entry_for(index, pc - origin);
    const char *function = origin + entry->function;
    const struct description *description = (const void *)(origin + entry->description);
    if (!is_usual(description, function))
        return __real__Unwind_Find_FDE(pc, bases);
    *bases = (struct bases){.function = function};
    return function <= pc && pc < function + description->function_size ? description : NULL;
}
