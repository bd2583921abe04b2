#include "interpose/driver/nvml.h"

#include "base/thread.h"
#include "interpose/driver/gpu.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PROCESS_LIMIT = 512, PATIENCE_SECONDS = 3 };

/* nvmlProcessInfo_t, in its second and third versions. */
struct process {
    unsigned id;
    unsigned long long bytes; /* all ones if not known */
    unsigned instances[2];
};

struct question {
    CUuuid gpu;
    unsigned count;
    struct process processes[PROCESS_LIMIT];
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

static void *find_card(CUuuid uuid)
{
    int (*start)(void) = find_function("nvmlInit_v2");
    int (*find)(const char *, void **) = find_function("nvmlDeviceGetHandleByUUID");
    char name[48] = "GPU";
    char *end = name + 3;
    for (size_t i = 0; i < sizeof uuid.bytes; i++)
        end += sprintf(end, i % 2 == 0 && i != 2 && i <= 10 ? "-%02x" : "%02x",
                       (uint8_t)uuid.bytes[i]);
    void *card = NULL;
    return start && find && start() == 0 && find(name, &card) == 0 ? card : NULL;
}

static void *ask(void *data)
{
    struct question *question = data;
    int (*list)(void *, unsigned *, struct process *) =
        find_function("nvmlDeviceGetComputeRunningProcesses_v3");
    void *card = list ? find_card(question->gpu) : NULL;
    question->count = PROCESS_LIMIT;
    if (!card || list(card, &question->count, question->processes) != 0)
        question->count = 0;
    return NULL;
}

/* In a container the list may have the host's process IDs, but a lone process must be this one. */
static size_t own_bytes(const struct process *processes, size_t count)
{
    for (const struct process *at = processes; at < processes + count; at++)
        if ((count == 1 || at->id == (unsigned)getpid()) && at->bytes != ~0ULL)
            return at->bytes;
    return 0;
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
    if (!thread_run_within(PATIENCE_SECONDS, ask, question)) {
        unanswered = question;
        return 0;
    }
    size_t bytes = own_bytes(question->processes, question->count);
    free(question);
    return bytes;
}
