/*
 * A simulated libnvidia-ml.so.1. SIM_PROCESSES lists each process's mebibytes, where "me:" marks
 * this one, and SIM_MPS_CLIENTS lists the clients of MPS in the same way. Equal figures stand for
 * one process. With SIM_MIG set the device is a MIG instance, and with SIM_NVML_HANGS there is
 * never an answer.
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
EXPORT __typeof__(nvmlDeviceGetComputeRunningProcesses_v3)
    nvmlDeviceGetMPSComputeRunningProcesses_v3;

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
    return strlen(uuid) != strlen("GPU-01234567-0123-0123-0123-0123456789ab") ||
           strncmp(uuid, getenv("SIM_MIG") ? "MIG-" : "GPU-", strlen("GPU-")) != 0;
}

static int list_from(const char *variable, const void *card, unsigned *count, struct process *list)
{
    enum { ABOVE_EVERY_ID = 1 << 22 };
    *count = 0;
    for (char *at = getenv(variable); at && *at; at += *at == ',') {
        bool is_me = strncmp(at, "me:", 3) == 0;
        unsigned long long size = strtoull(at + (is_me ? 3 : 0), &at, 10);
        unsigned id = is_me ? (unsigned)getpid() : ABOVE_EVERY_ID + (unsigned)size;
        list[(*count)++] = (struct process){.id = id, .bytes = size << 20};
    }
    return card == NULL;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *card, unsigned *count, struct process *list)
{
    return list_from("SIM_PROCESSES", card, count, list);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(void *card, unsigned *count, struct process *list)
{
    return list_from("SIM_MPS_CLIENTS", card, count, list);
}
