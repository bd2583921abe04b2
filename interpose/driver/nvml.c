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
static size_t own_bytes(const struct nvml_users *users)
{
    unsigned id = (unsigned)getpid();
    const struct nvml_process *own =
        nvml_find_process(&users->mps_clients, id) ?: nvml_find_process(&users->direct, id);
    if (!own)
        own = nvml_lone_process(users);
    return own && own->bytes != NVML_UNKNOWN_BYTES ? own->bytes : 0;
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
    size_t bytes = own_bytes(&question->users);
    free(question);
    return bytes;
}
