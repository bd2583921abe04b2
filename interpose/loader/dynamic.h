/* A loaded module's dynamic section. Nothing here calls a library function or takes a lock. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* 0 if the module has no such entry. */
static inline uintptr_t dynamic_number(const struct link_map *module, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static inline char *module_address(const struct link_map *module, uintptr_t offset)
{
    return (char *)(module->l_addr + offset); // NOLINT(performance-no-int-to-ptr)
}

static inline uintptr_t distance(uintptr_t a, uintptr_t b)
{
    return a > b ? a - b : b - a;
}

/*
 * The loader has added the module's base to the entry, unless the section is read-only. The entry's
 * size does not tell which: older kernels and gVisor link their vDSO at the top of memory.
 */
static inline const void *dynamic_table(const struct link_map *module, Elf64_Sxword tag)
{
    uintptr_t value = dynamic_number(module, tag);
    uintptr_t section = (uintptr_t)module->l_ld;
    bool has_base = distance(value, section) < distance(value + module->l_addr, section);
    return module_address(module, has_base ? value - module->l_addr : value);
}

/* Linkers put the dynamic section after the code. */
static inline bool module_has_code_at(const struct link_map *module, const void *address)
{
    return module->l_addr <= (uintptr_t)address && (uintptr_t)address < (uintptr_t)module->l_ld;
}
