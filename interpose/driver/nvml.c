#include "interpose/driver/nvml.h"

#include "base/nvml.h"
#include "base/thread.h"
#include "base/timeouts.h"
#include "interpose/driver/gpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct question {
    CUuuid gpu;
    struct nvml_users users;
};

static void *ask(void *data)
{
    struct question *question = data;
    struct nvml_uuid uuid = nvml_uuid_of((const uint8_t *)question->gpu.bytes);
    nvml_list_users(nvml_start() ? nvml_find_card(uuid) : NULL, &question->users);
    return NULL;
}

/* In a container the lists may have the host's process IDs, but a lone process must be this one. */
static const struct nvml_process *find_own(const struct nvml_users *users)
{
    unsigned id = (unsigned)getpid();
    return nvml_find_process(&users->mps_clients, id)
               ?: nvml_find_process(&users->direct, id) ?: nvml_lone_process(users);
}

static size_t bytes_of(const struct nvml_process *process)
{
    return process && process->bytes != NVML_UNKNOWN_BYTES ? process->bytes : 0;
}

static struct card_share share_of(const struct nvml_users *users)
{
    const struct nvml_process *own = find_own(users);
    const struct nvml_list *list = users->mps_clients.count ? &users->mps_clients : &users->direct;
    const struct nvml_process *largest = NULL;
    for (const struct nvml_process *at = list->processes; at < list->processes + list->count; at++)
        if (own && at->id != own->id && bytes_of(at) > bytes_of(largest))
            largest = at;
    return (struct card_share){.bytes = bytes_of(own),
                               .neighbour_count = list->count ? list->count - 1 : 0,
                               .largest_neighbour = largest ? largest->id : 0};
}

/*
 * NVML needs the loader's lock, whose holder may be waiting for the caller, and it hangs along with
 * a GPU. So another thread asks it, and a question that is never answered is the last.
 */
struct card_share nvml_process_use(CUdevice device)
{
    static struct question *_Atomic unanswered;
    struct question *question = unanswered ? NULL : malloc(sizeof *question);
    if (!question)
        return (struct card_share){0};
    question->gpu = gpu_uuid(device);
    if (!thread_run_within(NVML_TIMEOUT, ask, question)) {
        unanswered = question;
        return (struct card_share){0};
    }
    struct card_share share = share_of(&question->users);
    free(question);
    return share;
}
