#include "base/nvml.h"

#include <dlfcn.h>
#include <stdio.h>

/* The library stays loaded and started, as its threads would not survive a dlclose(). */
void *nvml_function(const char *name)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        dlerror();
    return function;
}

bool nvml_start(void)
{
    int (*start)(void) = nvml_function("nvmlInit_v2");
    return start && start() == 0;
}

struct nvml_uuid nvml_uuid_of(const uint8_t bytes[16])
{
    struct nvml_uuid uuid;
    char *end = uuid.chars;
    for (size_t i = 0; i < 16; i++)
        end += sprintf(end, i % 2 == 0 && i >= 4 && i <= 10 ? "-%02x" : "%02x", bytes[i]);
    return uuid;
}

static void *find_card_as(const char *prefix, struct nvml_uuid uuid)
{
    int (*find)(const char *, void **) = nvml_function("nvmlDeviceGetHandleByUUID");
    char name[48];
    snprintf(name, sizeof name, "%s-%s", prefix, uuid.chars);
    void *card = NULL;
    return find && find(name, &card) == 0 ? card : NULL;
}

/* The driver gives a MIG instance's UUID as it would a whole GPU's. NVML needs to be told which. */
void *nvml_find_card(struct nvml_uuid uuid)
{
    return find_card_as("GPU", uuid) ?: find_card_as("MIG", uuid);
}

static bool fill(struct nvml_list *list, void *card, const char *function)
{
    int (*get)(void *, unsigned *, struct nvml_process *) = card ? nvml_function(function) : NULL;
    list->count = NVML_PROCESS_LIMIT;
    if (get && get(card, &list->count, list->processes) == 0)
        return true;
    list->count = 0;
    return false;
}

bool nvml_list_users(void *card, struct nvml_users *users)
{
    fill(&users->mps_clients, card, "nvmlDeviceGetMPSComputeRunningProcesses_v3");
    return fill(&users->direct, card, "nvmlDeviceGetComputeRunningProcesses_v3");
}

void nvml_list_graphics_users(void *card, struct nvml_list *list)
{
    fill(list, card, "nvmlDeviceGetGraphicsRunningProcesses_v3");
}

const struct nvml_process *nvml_find_process(const struct nvml_list *list, unsigned id)
{
    for (const struct nvml_process *at = list->processes; at < list->processes + list->count; at++)
        if (at->id == id)
            return at;
    return NULL;
}

const struct nvml_process *nvml_lone_process(const struct nvml_users *users)
{
    const struct nvml_list *direct = &users->direct;
    const struct nvml_list *clients = &users->mps_clients;
    if (clients->count == 0)
        return direct->count == 1 ? direct->processes : NULL;
    unsigned others = direct->count - (nvml_find_process(direct, clients->processes->id) ? 1 : 0);
    bool is_only_the_server = others <= 1;
    return clients->count == 1 && is_only_the_server ? clients->processes : NULL;
}
