#include "report/stacks/dwarf.h"

void dwarf_fail(struct dwarf *bytes)
{
    bytes->at = bytes->end;
    bytes->has_failed = true;
}

/* Takes the next `size` bytes, as a range of their own. */
static struct dwarf dwarf_part(struct dwarf *bytes, size_t size)
{
    if (bytes->has_failed || size > (size_t)(bytes->end - bytes->at)) {
        dwarf_fail(bytes);
        return *bytes;
    }
    bytes->at += size;
    return (struct dwarf){.at = bytes->at - size, .end = bytes->at};
}

struct dwarf dwarf_block(struct dwarf *bytes)
{
    return dwarf_part(bytes, dwarf_uleb(bytes));
}

uintptr_t dwarf_unsigned(struct dwarf *bytes, size_t size)
{
    uintptr_t value = 0;
    for (struct dwarf part = dwarf_part(bytes, size); dwarf_has_more(&part);)
        value = value << 8 | *--part.end;
    return value;
}

static intptr_t extend_sign(uintptr_t value, size_t bits)
{
    return bits > 0 && bits < 64 ? (intptr_t)(value << (64 - bits)) >> (64 - bits)
                                 : (intptr_t)value;
}

intptr_t dwarf_signed(struct dwarf *bytes, size_t size)
{
    return extend_sign(dwarf_unsigned(bytes, size), 8 * size);
}

static uintptr_t take_leb(struct dwarf *bytes, size_t *bits)
{
    uintptr_t value = 0;
    for (uintptr_t byte = 0x80; (byte & 0x80) && *bits < 64; *bits += 7) {
        byte = dwarf_unsigned(bytes, 1);
        value |= (byte & 0x7f) << *bits;
    }
    return value;
}

uintptr_t dwarf_uleb(struct dwarf *bytes)
{
    return take_leb(bytes, &(size_t){0});
}

intptr_t dwarf_sleb(struct dwarf *bytes)
{
    size_t bits = 0;
    uintptr_t value = take_leb(bytes, &bits);
    return extend_sign(value, bits);
}

uintptr_t dwarf_pointer(struct dwarf *bytes, uintptr_t encoding)
{
    enum { SELF_RELATIVE = 0x10, LEB = 1 };
    static const uint8_t sizes[DWARF_SIGNED] = {8, 0, 2, 4, 8};
    uintptr_t origin = encoding & SELF_RELATIVE ? (uintptr_t)bytes->at : 0;
    bool is_signed = encoding & DWARF_SIGNED;
    size_t form = encoding % DWARF_SIGNED;
    if (encoding > (SELF_RELATIVE | DWARF_FORM) || (form != LEB && !sizes[form])) {
        dwarf_fail(bytes);
        return 0;
    }
    if (form == LEB)
        return origin + (is_signed ? (uintptr_t)dwarf_sleb(bytes) : dwarf_uleb(bytes));
    return origin + (is_signed ? (uintptr_t)dwarf_signed(bytes, sizes[form])
                               : dwarf_unsigned(bytes, sizes[form]));
}
