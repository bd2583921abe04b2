#include "command/top/holdings.h"

#include "base/hash.h"
#include "command/common/command.h"
#include "command/top/line_nodes.h"
#include "report/record/shared_record.h"

#include <utlist.h>

/* A process's frames are looked up once, and are kept for as long as it runs. */
static struct known_process {
    uint64_t key;
    struct frame_cache cache;
    bool is_seen;
    struct known_process *next;
} * known_processes;

static struct known_process *remember(uint64_t key)
{
    struct known_process *known = NULL;
    LL_SEARCH_SCALAR(known_processes, known, key, key);
    if (!known) {
        known = must(calloc(1, sizeof *known));
        known->key = key;
        LL_PREPEND(known_processes, known);
    }
    known->is_seen = true;
    return known;
}

static void forget_unseen(void)
{
    for (struct known_process **link = &known_processes; *link;) {
        struct known_process *known = *link;
        if (known->is_seen) {
            known->is_seen = false;
            link = &known->next;
        } else {
            *link = known->next;
            frame_cache_clear(&known->cache);
            free(known);
        }
    }
}

static struct sentence arguments_of(const struct process *process)
{
    struct sentence text = {.chars = ""};
    for (size_t i = 1; process->arguments[0] && process->arguments[i]; i++)
        sentence_append(&text, "%s%s", i > 1 ? " " : "", process->arguments[i]);
    return text;
}

static struct nvml_uuid uuid_of(const struct space *space)
{
    static const uint8_t unknown[sizeof space->uuid];
    bool is_known = memcmp(space->uuid, unknown, sizeof unknown) != 0;
    return is_known ? nvml_uuid_of(space->uuid) : (struct nvml_uuid){.chars = ""};
}

static struct sentence last_failure_in(const struct resolved_profile *resolved, size_t space)
{
    const struct profile *profile = resolved->profile;
    struct sentence text = {.chars = ""};
    size_t count = profile->failure_count;
    while (count > 0 && space_of(profile->failures[count - 1].memory) != space)
        count--;
    if (count > 0)
        sentence_append(&text, "Ran out of memory after %s. %s",
                        text_duration(profile->failures[count - 1].time).chars,
                        resolved->post_mortems[count - 1].cause.chars);
    return text;
}

static struct holding *holding_in(struct resolved_profile *resolved, size_t number, uint64_t key)
{
    const struct process *process = &resolved->profile->process;
    const struct space *space = resolved->profile->spaces[number];
    struct node *node = must(malloc(sizeof *node));
    *node = (struct node){.key = hash_append(key, number),
                          .text = must(strdup(resolved_profile_process_name(process).chars)),
                          .bytes = space->live_bytes};
    line_nodes_add(node, resolved, number);
    struct holding *holding = must(malloc(sizeof *holding));
    *holding = (struct holding){.node = node,
                                .id = process->id,
                                .arguments = arguments_of(process),
                                .failure = last_failure_in(resolved, number),
                                .space = number,
                                .uuid = uuid_of(space),
                                .peak_bytes = space->peak_bytes,
                                .free_bytes = space->free_bytes,
                                .filling_rate = resolved->growths.rates[number]};
    return holding;
}

static void add_profile(struct holding **list, const struct profile *profile, uint64_t key)
{
    struct resolved_profile *resolved = must(resolved_profile_open(profile, &remember(key)->cache));
    for (size_t space = 0; space < SPACE_COUNT; space++) {
        if (!profile->spaces[space])
            continue;
        struct holding *holding = holding_in(resolved, space, key);
        LL_PREPEND(*list, holding);
    }
    resolved_profile_close(resolved);
}

/* A record without a prefix belongs to `check`. */
static void add_record(const char *path, bool is_running, void *list)
{
    if (!is_running)
        return;
    struct profile profile;
    if (!profile_read_shared(path, &profile) && *profile.process.prefix)
        add_profile(list, &profile, node_key(profile.process.started, path));
    profile_discard(&profile);
}

struct holding *holdings_read(void)
{
    struct holding *list = NULL;
    shared_record_visit(NULL, add_record, &list);
    forget_unseen();
    return list;
}

void holdings_sort(struct holding **list, enum order order)
{
#define COMPARE(a, b) node_compare((a)->node, (b)->node, order)
    LL_SORT(*list, COMPARE); // NOLINT(clang-analyzer-core.NullDereference)
    for (struct holding *holding = *list; holding; holding = holding->next)
        node_sort(&holding->node->first, order);
}

void holdings_free(struct holding *list)
{
    for (struct holding *next = NULL; list; list = next) {
        next = list->next;
        node_free(list->node);
        free(list);
    }
}
