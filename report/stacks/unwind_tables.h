/* Finds a function's entry in its module's unwind tables, which may be missing or damaged. */
#pragma once

#include "report/stacks/dwarf.h"
#include "report/stacks/probe.h"

/* What an FDE and its CIE say together. */
struct unwind_entry {
    uintptr_t function;
    uintptr_t code_unit, data_unit; /* factors of the instructions' operands */
    uintptr_t return_register;      /* DWARF's number */
    uintptr_t pointer_encoding;
    bool has_augmentation;
    bool is_signal_frame;
    struct dwarf common_instructions, instructions;
};

/* False if there is no entry for the code at `address` that can be read. */
bool unwind_tables_find(struct probe *probe, uintptr_t address, struct unwind_entry *entry);
