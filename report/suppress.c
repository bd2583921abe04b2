#include "report/suppress.h"

#include "config/path_pattern.h"
#include "config/suppression_file.h"
#include "report/log.h"
#include "report/nvidia.h"
#include "report/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static struct suppression built_in[NVIDIA_LIBRARY_COUNT];
static struct suppression *suppressions; /* the user's, then the built-in ones */

static void add_pattern(const char *pattern)
{
    size_t size = strlen(pattern) + 1;
    struct suppression *suppression = calloc(1, sizeof *suppression + size);
    if (!suppression)
        return;
    suppression->pattern = memcpy(suppression + 1, pattern, size);
    DL_APPEND(suppressions, suppression);
}

void suppress_configure(void)
{
    if (settings.suppressions[0]) {
        char *path = path_pattern_resolve(settings.suppressions);
        suppression_file_read(path ?: settings.suppressions, add_pattern, log_warning);
        free(path);
    }
    for (size_t i = 0; i < NVIDIA_LIBRARY_COUNT; i++) {
        built_in[i] = (struct suppression){.pattern = nvidia_libraries[i], .built_in = true};
        DL_APPEND(suppressions, &built_in[i]);
    }
}

static bool matches(const struct suppression *suppression, const char *text)
{
    return text && suppression_matches(suppression->pattern, text);
}

static void find_first_match(const struct place *place, void *data)
{
    struct suppression **found = data;
    const char *module = place->frame->module ? place->frame->module->path : NULL;
    for (struct suppression *at = suppressions; !*found && !at->built_in; at = at->next)
        if (matches(at, place->function) || matches(at, place->file) || matches(at, module))
            *found = at;
}

static struct suppression *suppression_for(struct frames allocation)
{
    struct suppression *found = NULL;
    if (!suppressions->built_in)
        symbols_visit(allocation, find_first_match, &found);
    int library = found ? -1 : nvidia_keeper_of(allocation);
    return library >= 0 ? &built_in[library] : found;
}

const struct suppression *suppress(struct groups *groups)
{
    struct suppression *suppression = NULL;
    DL_FOREACH (suppressions, suppression)
        suppression->matched = (struct total){0};
    for (size_t i = 0; i < groups->count; i++) {
        struct group *group = &groups->items[i];
        suppression = suppression_for(group->frames);
        if (suppression) {
            suppression->matched.blocks += group->blocks;
            suppression->matched.bytes += group->bytes;
            group->blocks = group->bytes = 0;
        }
    }
    return suppressions;
}
