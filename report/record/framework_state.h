/* The frameworks whose caches a profile can see into. A record stores these numbers. */
#pragma once

#include <stdbool.h>

enum framework { NO_FRAMEWORK, PYTORCH, CUPY, JAX, FRAMEWORK_COUNT };

/* The bits that say how far a framework was followed. Without any, nothing is known of it. */
enum {
    FRAMEWORK_FOLLOWED = 1,
    FRAMEWORK_UNKNOWN = 2,        /* its allocator does not report as the known versions do */
    FRAMEWORK_PARTLY_UNKNOWN = 4, /* its pinned allocator or its backward pass does not */
    FRAMEWORK_DISAGREED = 8,      /* with the profile's sum, which gave up following it */
};

static inline bool framework_is_followed(unsigned bits)
{
    return (bits & FRAMEWORK_FOLLOWED) && !(bits & FRAMEWORK_DISAGREED);
}

/* The names are those of report/symbols/library.c. */
static inline const char *framework_name(enum framework framework)
{
    static const char *const names[FRAMEWORK_COUNT] = {
        [NO_FRAMEWORK] = "", [PYTORCH] = "PyTorch", [CUPY] = "CuPy", [JAX] = "JAX"};
    return names[framework];
}

/* NO_FRAMEWORK for any other name. */
static inline enum framework framework_named(const char *name)
{
    enum framework framework = FRAMEWORK_COUNT - 1;
    while (framework != NO_FRAMEWORK && __builtin_strcmp(name, framework_name(framework)) != 0)
        framework--;
    return framework;
}
