/* What a name means to a module that dlopen() loaded, and what lies at an address. */
#pragma once

#include <link.h>
#include <stdbool.h>

/*
 * The first definition among the libraries that one dlopen() loaded together with `module`, and
 * their dependencies, apart from gpupool; or NULL. The caller holds the loader's lock.
 */
void *scope_find(const struct link_map *module, const char *name);

/* scope_find() for the module that has the code at `caller`. It needs no lock. */
void *scope_find_for_caller(const void *caller, const char *name);

bool address_is_variable(const void *address);

/* An exported function, rather than a program's PLT entry that stands for one. */
bool address_is_function(const void *address);

bool address_is_in_driver(const void *address);
bool addresses_share_a_module(const void *first, const void *second);
