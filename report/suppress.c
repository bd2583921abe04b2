#include "report/suppress.h"

#include "config/path_pattern.h"
#include "config/suppression_file.h"
#include "report/io/log.h"
#include "report/symbols/framework.h"
#include "report/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static struct suppression *lists[SUPPRESSION_TYPE_COUNT];

struct search {
    struct suppression *list, *found;
};

static void add_pattern(enum suppression_type type, const char *pattern)
{
    size_t size = strlen(pattern) + 1;
    struct suppression *suppression = calloc(1, sizeof *suppression + size);
    if (!suppression)
        return;
    suppression->pattern = memcpy(suppression + 1, pattern, size);
    DL_APPEND(lists[type], suppression);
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

static void find_first_match(const struct source_location *location, void *data)
{
    struct search *search = data;
    const char *module = location->frame->module ? location->frame->module->path : NULL;
    for (struct suppression *at = search->list; at && !search->found; at = at->next)
        if (matches(at, location->function) || matches(at, location->file) || matches(at, module))
            search->found = at;
}

static struct suppression *suppression_for(enum suppression_type type, const struct stack *stack)
{
    struct search search = {.list = lists[type]};
    if (search.list)
        symbols_visit_shown(symbols_from_caller(stack), find_first_match, &search);
    return search.found;
}

static void excuse_if_cached(struct group *group, const char *presumed)
{
    group->framework = group->fate == FATE_LIVE ? NULL : presumed ?: framework_keeping(group->frames);
    if (group->framework)
        group->fate = FATE_CACHED;
}

const struct suppression *suppress(struct groups *groups)
{
    const char *presumed = groups->count > 0 ? framework_presumed() : NULL;
    struct suppression *suppression = NULL;
    DL_FOREACH (lists[SUPPRESS_LEAK], suppression)
        suppression->matched = (struct total){0};
    for (size_t i = 0; i < groups->count; i++) {
        struct group *group = &groups->items[i];
        suppression = suppression_for(SUPPRESS_LEAK, group->stack);
        if (suppression) {
            suppression->matched.blocks += group->blocks;
            suppression->matched.bytes += group->bytes;
            group->blocks = group->bytes = 0;
        }
        excuse_if_cached(group, presumed);
    }
    return lists[SUPPRESS_LEAK];
}

bool suppress_misuse(const struct stack *stack)
{
    struct suppression *suppression = suppression_for(SUPPRESS_MISUSE, stack);
    if (suppression)
        suppression->misuses++;
    return suppression != NULL;
}

const struct suppression *suppress_misuse_patterns(void)
{
    return lists[SUPPRESS_MISUSE];
}

void suppress_forget_misuses(void)
{
    for (struct suppression *at = lists[SUPPRESS_MISUSE]; at; at = at->next)
        at->misuses = 0;
}
