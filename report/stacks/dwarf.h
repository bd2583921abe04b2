/* Reading DWARF's forms of numbers from a range of readable bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* After a failure, such as a read past the end, nothing is left and every number is 0. */
struct dwarf {
    const uint8_t *at, *end;
    bool has_failed;
};

/* The low half of a pointer's encoding. The high half says what the number is relative to. */
enum { DWARF_FORM = 0x0f, DWARF_SIGNED = 0x08 };

static inline bool dwarf_has_more(const struct dwarf *bytes)
{
    return bytes->at < bytes->end;
}

void dwarf_fail(struct dwarf *bytes);

/* Takes a range that follows its own size. */
struct dwarf dwarf_block(struct dwarf *bytes);

uintptr_t dwarf_unsigned(struct dwarf *bytes, size_t size);
intptr_t dwarf_signed(struct dwarf *bytes, size_t size);
uintptr_t dwarf_uleb(struct dwarf *bytes);
intptr_t dwarf_sleb(struct dwarf *bytes);

/* Takes a pointer that is absolute, or relative to its own address. */
uintptr_t dwarf_pointer(struct dwarf *bytes, uintptr_t encoding);
