#include "report/symbols/framework.h"

#include "report/stacks/stack.h"
#include "report/symbols/library.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

static int has_in_path(struct dl_phdr_info *info, size_t size, void *parts)
{
    (void)size;
    return library_list_matches(parts, ANYWHERE, info->dlpi_name);
}

static bool is_loaded(const char *parts_of_paths)
{
    return parts_of_paths && dl_iterate_phdr(has_in_path, (void *)parts_of_paths);
}

const char *framework_advice(void)
{
    const char *advice = NULL;
    for (const struct library *library = libraries; library->name; library++)
        if (is_loaded(library->pool_module))
            advice = library->pool_advice;
    return advice;
}

static bool allocates_for_caller(const struct library *library, const char *path)
{
    return library_list_matches(library->binding_code, ANYWHERE, path) ||
           (library->is_cached_by_frameworks &&
            library_list_matches(library->modules, AT_START, basename(path)));
}

/* The innermost frame that does not allocate for its caller decides. */
const char *framework_keeping(struct frames allocation)
{
    bool asks_caller = true;
    for (size_t i = 0; asks_caller && i < allocation.count && allocation.items[i].module; i++) {
        const char *path = allocation.items[i].module->path;
        asks_caller = false;
        for (const struct library *library = libraries; library->name; library++) {
            if (library_list_matches(library->cache_code, ANYWHERE, path))
                return library->name;
            asks_caller |= allocates_for_caller(library, path);
        }
    }
    return NULL;
}

const char *framework_presumed(void)
{
    static char names[64];
    if (stack_is_taken_of_allocations())
        return NULL;
    for (const struct library *library = libraries; library->name; library++) {
        size_t length = strlen(names);
        if (!strstr(names, library->name) && is_loaded(library->cache_code))
            snprintf(names + length, sizeof names - length, "%s%s", length ? " or " : "",
                     library->name);
    }
    return *names ? names : NULL;
}
