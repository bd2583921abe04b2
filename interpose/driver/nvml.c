#include "interpose/driver/nvml.h"

#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/driver/gpu.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROCESS_LIMIT = 512 };

/* nvmlProcessInfo_t, in its second and third versions. */
struct process {
    unsigned id;
    unsigned long long bytes; /* all ones if not known */
    unsigned instances[2];
};

struct list {
    unsigned count;
    struct process processes[PROCESS_LIMIT];
};

/* Under MPS, `users` has the server, and perhaps its clients too. */
struct question {
    CUuuid gpu;
    struct list users, mps_clients;
};

/* The library stays loaded and started, as its threads would not survive a dlclose(). */
static void *find_function(const char *name)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        dlerror();
    return function;
}

/* The driver gives a MIG instance's UUID as it would a whole GPU's. NVML needs to be told which. */
static void *find_card(const char *prefix, CUuuid uuid)
{
    int (*find)(const char *, void **) = find_function("nvmlDeviceGetHandleByUUID");
    char name[48];
    char *end = stpcpy(name, prefix);
    for (size_t i = 0; i < sizeof uuid.bytes; i++)
        end += sprintf(end, i % 2 == 0 && i != 2 && i <= 10 ? "-%02x" : "%02x",
                       (uint8_t)uuid.bytes[i]);
    void *card = NULL;
    return find && find(name, &card) == 0 ? card : NULL;
}

static void fill(struct list *list, void *card, const char *function)
{
    int (*get)(void *, unsigned *, struct process *) = card ? find_function(function) : NULL;
    list->count = PROCESS_LIMIT;
    if (!get || get(card, &list->count, list->processes) != 0)
        list->count = 0;
}

static void *ask(void *data)
{
    struct question *question = data;
    int (*start)(void) = find_function("nvmlInit_v2");
    void *card = NULL;
    if (start && start() == 0)
        card = find_card("GPU", question->gpu) ?: find_card("MIG", question->gpu);
    fill(&question->users, card, "nvmlDeviceGetComputeRunningProcesses_v3");
    fill(&question->mps_clients, card, "nvmlDeviceGetMPSComputeRunningProcesses_v3");
    return NULL;
}

static const struct process *find_process(const struct list *list, unsigned id)
{
    for (const struct process *at = list->processes; at < list->processes + list->count; at++)
        if (at->id == id)
            return at;
    return NULL;
}

/* In a container the lists may have the host's process IDs, but a lone process must be this one. */
static const struct process *lone_process(const struct list *users, const struct list *clients)
{
    if (clients->count == 0)
        return users->count == 1 ? users->processes : NULL;
    unsigned others = users->count - (find_process(users, clients->processes->id) ? 1 : 0);
    bool is_only_the_server = others <= 1;
    return clients->count == 1 && is_only_the_server ? clients->processes : NULL;
}

static size_t own_bytes(const struct list *users, const struct list *clients)
{
    unsigned id = (unsigned)getpid();
    const struct process *own = find_process(clients, id) ?: find_process(users, id);
    if (!own)
        own = lone_process(users, clients);
    return own && own->bytes != ~0ULL ? own->bytes : 0;
}

/*
 * NVML needs the loader's lock, whose holder may be waiting for the caller, and it hangs along with
 * a GPU. So another thread asks it, and a question that is never answered is the last.
 */
size_t nvml_process_use(CUdevice device)
{
    static struct question *_Atomic unanswered;
    struct question *question = unanswered ? NULL : malloc(sizeof *question);
    if (!question)
        return 0;
    question->gpu = gpu_uuid(device);
    if (!thread_run_within(NVML_TIMEOUT, ask, question)) {
        unanswered = question;
        return 0;
    }
    size_t bytes = own_bytes(&question->users, &question->mps_clients);
    free(question);
    return bytes;
}
