/* The places in a loaded module where the loader has put the address of a symbol. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum relocation_kind {
    RELOCATION_ADDRESS, /* in the GOT, or in an initialised pointer */
    RELOCATION_LAZY,    /* in the GOT, and still to be filled in at the first call */
    RELOCATION_COPY,    /* the program's copy of a library's variable */
};

struct relocation {
    enum relocation_kind kind;
    const struct link_map *module;
    const char *name;
    const Elf64_Sym *symbol;
    char *place;
    intptr_t addend;
};

/*
 * Visits the relocations whose symbol is a variable or is defined elsewhere, and whose name passes
 * `is_wanted`. Calls no library function itself.
 */
void relocations_visit(const struct link_map *module, bool (*is_wanted)(const char *name),
                       void (*visit)(const struct relocation *));

/* The address that a RELOCATION_ADDRESS gives the symbol. */
void *relocation_target(const struct relocation *relocation);

/* False if the place cannot be made writable. Needs the loader's lock, unless at start-up. */
bool relocation_retarget(const struct relocation *relocation, const void *target);

/* Fills a RELOCATION_COPY from another variable, on the same terms. */
bool relocation_copy(const struct relocation *relocation, const void *variable);
