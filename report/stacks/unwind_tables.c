#include "report/stacks/unwind_tables.h"

#include "report/stacks/module.h"

/* Far above any real one, so that a damaged size is not probed page by page. */
enum { RECORD_SIZE_LIMIT = 1 << 20 };

static struct dwarf bytes_at(struct probe *probe, uintptr_t start, size_t size)
{
    const uint8_t *at = (const uint8_t *)start; // NOLINT(performance-no-int-to-ptr)
    return size <= RECORD_SIZE_LIMIT && probe_is_readable(probe, start, size)
               ? (struct dwarf){.at = at, .end = at + size}
               : (struct dwarf){.has_failed = true};
}

/* The contents of an FDE or a CIE. */
static struct dwarf record_at(struct probe *probe, uintptr_t start)
{
    struct dwarf size = bytes_at(probe, start, 4);
    return bytes_at(probe, start + 4, dwarf_unsigned(&size, 4));
}

/*
 * The section .eh_frame_hdr has a sorted table of functions and their FDEs, as offsets from its own
 * start. Returns the FDE of the last function that starts at or before the address, or 0.
 */
static uintptr_t search_index(struct probe *probe, uintptr_t index, uintptr_t address)
{
    enum { HEADER_LIMIT = 20, OFFSETS_OF_4 = 0x3b, OFFSETS_OF_8 = 0x3c };
    struct dwarf header = bytes_at(probe, index, HEADER_LIMIT);
    uintptr_t version = dwarf_unsigned(&header, 1);
    uintptr_t section_encoding = dwarf_unsigned(&header, 1);
    uintptr_t count_encoding = dwarf_unsigned(&header, 1);
    uintptr_t table_encoding = dwarf_unsigned(&header, 1);
    dwarf_pointer(&header, section_encoding);
    size_t high = dwarf_pointer(&header, count_encoding);
    if (version != 1 || (table_encoding != OFFSETS_OF_4 && table_encoding != OFFSETS_OF_8))
        return 0;

    size_t width = table_encoding == OFFSETS_OF_4 ? 4 : 8;
    uintptr_t found = 0;
    for (size_t low = 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct dwarf row = bytes_at(probe, (uintptr_t)header.at + middle * 2 * width, 2 * width);
        if (index + (uintptr_t)dwarf_signed(&row, width) <= address) {
            found = index + (uintptr_t)dwarf_signed(&row, width);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

/* Each letter after the first announces an item of `data`, or a property that needs none. */
static bool read_augmentation(const uint8_t *letters, struct dwarf data, struct unwind_entry *entry)
{
    while (*++letters) {
        if (*letters == 'R')
            entry->pointer_encoding = dwarf_unsigned(&data, 1);
        else if (*letters == 'P')
            dwarf_pointer(&data, dwarf_unsigned(&data, 1) & DWARF_FORM);
        else if (*letters == 'L')
            dwarf_unsigned(&data, 1);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
    }
    return !data.has_failed;
}

static bool read_cie(struct dwarf cie, struct unwind_entry *entry)
{
    uintptr_t id = dwarf_unsigned(&cie, 4);
    uintptr_t version = dwarf_unsigned(&cie, 1);
    const uint8_t *letters = cie.at;
    while (dwarf_unsigned(&cie, 1))
        continue;
    entry->code_unit = dwarf_uleb(&cie);
    entry->data_unit = (uintptr_t)dwarf_sleb(&cie);
    entry->return_register = version == 1 ? dwarf_unsigned(&cie, 1) : dwarf_uleb(&cie);
    if (cie.has_failed || id != 0 || (version != 1 && version != 3))
        return false;
    entry->has_augmentation = *letters == 'z';
    if (entry->has_augmentation ? !read_augmentation(letters, dwarf_block(&cie), entry) : *letters)
        return false;
    entry->common_instructions = cie;
    return true;
}

bool unwind_tables_find(struct probe *probe, uintptr_t address, struct unwind_entry *entry)
{
    *entry = (struct unwind_entry){0};
    uintptr_t index = mapping_at(address).frame_index;
    struct dwarf fde = record_at(probe, search_index(probe, index, address));
    uintptr_t origin = (uintptr_t)fde.at;
    if (!read_cie(record_at(probe, origin - dwarf_unsigned(&fde, 4)), entry))
        return false;
    entry->function = dwarf_pointer(&fde, entry->pointer_encoding);
    size_t size = dwarf_pointer(&fde, entry->pointer_encoding & DWARF_FORM);
    if (entry->has_augmentation)
        dwarf_block(&fde);
    entry->instructions = fde;
    return !fde.has_failed && address - entry->function < size;
}
