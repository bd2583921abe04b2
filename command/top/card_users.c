#include "command/top/card_users.h"

#include "base/kernel_text.h"
#include "base/prefix.h"
#include "command/common/command.h"

#include <sys/stat.h>

/* The kernel's PROC_PID_INIT_INO. */
#define HOST_NAMESPACE 0xEFFFFFFCU

static bool has_hosts_ids(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == HOST_NAMESPACE;
}

static bool has_loaded_driver(const char *folder)
{
    FILE *file = kernel_text_open(folder, "maps");
    bool is_found = false;
    for (char line[512]; file && !is_found && fgets(line, sizeof line, file);)
        is_found = strstr(line, "/libcuda.so");
    if (file)
        fclose(file);
    return is_found;
}

/* In a container, one of the host's IDs may by chance be that of an unrelated process. */
static void identify(struct card_user *user)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%u", user->id);
    FILE *file =
        has_hosts_ids() || has_loaded_driver(folder) ? kernel_text_open(folder, "status") : NULL;
    if (!file)
        return;
    for (char line[512]; fgets(line, sizeof line, file);) {
        const char *last_column = strrchr(line, '\t');
        if (starts_with(line, "NSpid:") && last_column)
            user->inner_id = (unsigned)strtoul(last_column, NULL, 10);
        sscanf(line, "Name:\t%63[^\n]", user->name.chars);
    }
    fclose(file);
}

static bool is_among(const struct card_user *users, size_t count, unsigned id)
{
    for (size_t i = 0; i < count; i++)
        if (users[i].id == id)
            return true;
    return false;
}

/* A process can be in several lists. Within one, a container can give several the same ID. */
static void add_list(struct card_users *users, const struct nvml_list *list, bool computes,
                     const struct nvml_process *lone)
{
    size_t earlier = users->count;
    for (const struct nvml_process *at = list->processes; at < list->processes + list->count;
         at++) {
        if (is_among(users->items, earlier, at->id))
            continue;
        struct card_user *user = &users->items[users->count++];
        *user = (struct card_user){.id = at->id,
                                   .inner_id = at->id,
                                   .bytes = at->bytes,
                                   .computes = computes,
                                   .is_lone = at == lone};
        identify(user);
    }
}

/* Adding 1 puts NVML_UNKNOWN_BYTES last. */
static int compare_largest_first(const void *one, const void *other)
{
    const struct card_user *a = one;
    const struct card_user *b = other;
    if (a->bytes != b->bytes)
        return a->bytes + 1 > b->bytes + 1 ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

struct card_users card_users_read(void *card)
{
    struct nvml_users compute;
    struct nvml_list graphics;
    struct card_users users = {.is_known = nvml_list_users(card, &compute)};
    nvml_list_graphics_users(card, &graphics);
    size_t most = (size_t)compute.mps_clients.count + compute.direct.count + graphics.count;
    users.items = must(calloc(most + 1, sizeof *users.items));
    add_list(&users, &compute.mps_clients, true, nvml_lone_process(&compute));
    add_list(&users, &compute.direct, true, nvml_lone_process(&compute));
    add_list(&users, &graphics, false, NULL);
    qsort(users.items, users.count, sizeof *users.items, compare_largest_first);
    return users;
}
