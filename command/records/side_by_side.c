#include "command/records/side_by_side.h"

#include "command/common/command.h"

/* A process that has no rank comes last. */
static int compare_ranks(const void *first, const void *second)
{
    const struct process *a = &(*(struct resolved_profile *const *)first)->profile->process;
    const struct process *b = &(*(struct resolved_profile *const *)second)->profile->process;
    if (a->rank != b->rank)
        return (uint64_t)a->rank < (uint64_t)b->rank ? -1 : 1;
    return (a->started > b->started) - (a->started < b->started);
}

bool side_by_side_write(const struct profile *profiles, size_t count, profile_text *text,
                        const char *prefix)
{
    struct frame_cache caches[SIDE_BY_SIDE_LIMIT] = {0};
    struct resolved_profile *list[SIDE_BY_SIDE_LIMIT + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        list[i] = must(resolved_profile_open(&profiles[i], &caches[i]));
        if (text)
            text(list[i]);
    }
    qsort(list, count, sizeof(struct resolved_profile *), compare_ranks);
    bool is_written =
        profile_files_write_page((const struct resolved_profile *const *)list, prefix);
    for (size_t i = 0; i < count; i++) {
        resolved_profile_close(list[i]);
        frame_cache_clear(&caches[i]);
    }
    return is_written;
}
