/*
 * A simulated libnvidia-ml.so.1. SIM_PROCESSES lists each process's mebibytes, where "me:" marks
 * this one. With SIM_NVML_HANGS set, it never answers.
 */
#include "interpose/driver/cuda_api.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process {
    unsigned id;
    unsigned long long bytes;
    unsigned instances[2];
};

EXPORT int nvmlInit_v2(void);
EXPORT int nvmlDeviceGetHandleByUUID(const char *uuid, void **card);
EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(void *card, unsigned *count,
                                                   struct process *list);

int nvmlInit_v2(void)
{
    while (getenv("SIM_NVML_HANGS"))
        pause();
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **card)
{
    static int only_card;
    *card = &only_card;
    return strlen(uuid) != strlen("GPU-01234567-0123-0123-0123-0123456789ab");
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *card, unsigned *count, struct process *list)
{
    *count = 0;
    for (char *at = getenv("SIM_PROCESSES"); at && *at; at += *at == ',') {
        bool is_me = strncmp(at, "me:", 3) == 0;
        list[(*count)++] = (struct process){is_me ? (unsigned)getpid() : 1,
                                            .bytes = strtoull(at + (is_me ? 3 : 0), &at, 10) << 20};
    }
    return card == NULL;
}
