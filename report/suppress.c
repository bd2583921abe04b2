#include "report/suppress.h"

#include "config/path_pattern.h"
#include "config/suppression_file.h"
#include "report/framework.h"
#include "report/log.h"
#include "report/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static struct suppression *suppressions;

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
}

static bool matches(const struct suppression *suppression, const char *text)
{
    return text && suppression_matches(suppression->pattern, text);
}

static void find_first_match(const struct place *place, void *data)
{
    struct suppression **found = data;
    const char *module = place->frame->module ? place->frame->module->path : NULL;
    for (struct suppression *at = suppressions; at && !*found; at = at->next)
        if (matches(at, place->function) || matches(at, place->file) || matches(at, module))
            *found = at;
}

static struct suppression *suppression_for(const struct group *group)
{
    struct suppression *found = NULL;
    if (suppressions)
        symbols_visit_shown(symbols_from_caller(group->stack), find_first_match, &found);
    return found;
}

static void excuse_if_cached(struct group *group)
{
    group->framework = group->fate == FATE_LIVE ? NULL : framework_keeping(group->frames);
    if (group->framework)
        group->fate = FATE_CACHED;
}

const struct suppression *suppress(struct groups *groups)
{
    struct suppression *suppression = NULL;
    DL_FOREACH (suppressions, suppression)
        suppression->matched = (struct total){0};
    for (size_t i = 0; i < groups->count; i++) {
        struct group *group = &groups->items[i];
        suppression = suppression_for(group);
        if (suppression) {
            suppression->matched.blocks += group->blocks;
            suppression->matched.bytes += group->bytes;
            group->blocks = group->bytes = 0;
        }
        excuse_if_cached(group);
    }
    return suppressions;
}
