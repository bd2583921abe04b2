/* The names of functions, from the symbol table of a module's file. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Sets names[i], which starts as NULL, to the symbol of the function that holds offsets[i], if
 * there is one. The offsets ascend, and the caller frees the names.
 */
void elf_symbols_find(const char *path, const uintptr_t *offsets, size_t count, char **names);
