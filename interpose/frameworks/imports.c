#include "interpose/frameworks/imports.h"

#include "base/prefix.h"
#include "interpose/loader/loader.h"
#include "interpose/loader/relocations.h"
#include "interpose/loader/scope.h"

#include <dlfcn.h>

/* The loader starts one module at a time. */
static struct replacement {
    const char *prefix;
    const void *hook;
    void **real;
    bool is_made;
} wanted;

static bool is_wanted(const char *name)
{
    return starts_with(name, wanted.prefix);
}

/* A lazy entry has no target yet. The loader would look in the global scope first. */
static void *target_of(const struct relocation *relocation)
{
    if (relocation->kind != RELOCATION_LAZY)
        return relocation_target(relocation);
    void *global = dlsym_after_gpupool(relocation->name);
    dlerror();
    return global ?: scope_find(relocation->module, relocation->name);
}

/* Two overloads may share the prefix, and one hook can stand only for the first. */
static void replace(const struct relocation *relocation)
{
    void *target = target_of(relocation);
    if (!target || (*wanted.real && *wanted.real != target))
        return;
    *wanted.real = target;
    wanted.is_made |= relocation_retarget(relocation, wanted.hook);
}

bool imports_replace(const struct link_map *module, const char *prefix, const void *hook,
                     void **real)
{
    wanted = (struct replacement){.prefix = prefix, .hook = hook, .real = real};
    relocations_visit(module, is_wanted, replace);
    return wanted.is_made;
}
