/*
 * A simulated libnvidia-ml.so.1, with the two GPUs of the driver that has the same SIM_CARD.
 *
 *   SIM_PROCESSES=me:102,4711:30,900   each process's mebibytes on the first GPU, after its ID if
 *                                      it has one here. Equal bare figures stand for one process.
 *   SIM_MPS_CLIENTS, SIM_GRAPHICS      the clients of MPS and the users of graphics, in the same
 * way SIM_MIG=1                          each GPU has one MIG instance, which is the driver's
 * device SIM_NVML_FAILS=1                   NVML cannot start SIM_NVML_HANGS=1 there is never an
 * answer SIM_NVML_PAUSES=path               there is no answer while that file exists
 */
#include "interpose/driver/cuda_api.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GPU_COUNT = 2,
    MIG_LIMIT = 7,
    MIG_SLOT = 3,
    MIB = 1 << 20,
    TOTAL_MIB = 1024,
    RESERVED_MIB = 7
};

struct process {
    unsigned id;
    unsigned long long bytes;
    unsigned instances[2];
};

struct memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

static struct card {
    uint8_t number;
    bool is_instance;
} gpus[GPU_COUNT] = {{.number = 0}, {.number = 1}},
  instances[GPU_COUNT] = {{.number = 0, .is_instance = true}, {.number = 1, .is_instance = true}};

typedef int lister(struct card *card, unsigned *count, struct process *list);

EXPORT int nvmlInit_v2(void);
EXPORT int nvmlDeviceGetCount_v2(unsigned *count);
EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct card **card);
EXPORT int nvmlDeviceGetHandleByUUID(const char *uuid, struct card **card);
EXPORT int nvmlDeviceGetMaxMigDeviceCount(struct card *gpu, unsigned *count);
EXPORT int nvmlDeviceGetMigDeviceHandleByIndex(struct card *gpu, unsigned index,
                                               struct card **card);
EXPORT int nvmlDeviceGetName(struct card *card, char *name, unsigned size);
EXPORT int nvmlDeviceGetUUID(struct card *card, char *uuid, unsigned size);
EXPORT int nvmlDeviceGetMemoryInfo_v2(struct card *card, struct memory *memory);
EXPORT lister nvmlDeviceGetComputeRunningProcesses_v3, nvmlDeviceGetMPSComputeRunningProcesses_v3,
    nvmlDeviceGetGraphicsRunningProcesses_v3;

int nvmlInit_v2(void)
{
    while (getenv("SIM_NVML_HANGS"))
        pause();
    return getenv("SIM_NVML_FAILS") != NULL;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    while (access(getenv("SIM_NVML_PAUSES") ?: "", F_OK) == 0)
        usleep(10000);
    *count = GPU_COUNT;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct card **card)
{
    *card = &gpus[index % GPU_COUNT];
    return index >= GPU_COUNT;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct card **card)
{
    *card = getenv("SIM_MIG") ? instances : gpus;
    return strlen(uuid) != strlen("GPU-01234567-0123-0123-0123-0123456789ab") ||
           strncmp(uuid, getenv("SIM_MIG") ? "MIG-" : "GPU-", strlen("GPU-")) != 0;
}

int nvmlDeviceGetMaxMigDeviceCount(struct card *gpu, unsigned *count)
{
    *count = MIG_LIMIT;
    return gpu->is_instance;
}

int nvmlDeviceGetMigDeviceHandleByIndex(struct card *gpu, unsigned index, struct card **card)
{
    *card = &instances[gpu->number];
    return !getenv("SIM_MIG") || index != MIG_SLOT;
}

int nvmlDeviceGetName(struct card *card, char *name, unsigned size)
{
    snprintf(name, size, "Simulated %s", card->is_instance ? "instance" : "GPU");
    return 0;
}

/* As sim_uuid() makes it. A GPU that is divided has a UUID that no process sees. */
int nvmlDeviceGetUUID(struct card *card, char *uuid, unsigned size)
{
    struct stat status = {0};
    if (card->is_instance || !getenv("SIM_MIG"))
        stat(getenv("SIM_CARD") ?: "", &status);
    uint64_t identity[2] = {status.st_ino, status.st_dev};
    uint8_t b[sizeof identity];
    memcpy(b, identity, sizeof b);
    snprintf(uuid, size, "%s-%02x%02x%02x%02x-%02x%02x-%02x%02x-%02x%02x-%02x%02x%02x%02x%02x%02x",
             card->is_instance ? "MIG" : "GPU", b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7],
             b[8], b[9], b[10], b[11], b[12], b[13], b[14], card->number);
    return 0;
}

static struct process take_process(char **text)
{
    enum { ABOVE_EVERY_ID = 1 << 22 };
    char *after_id = *text + strcspn(*text, ":,");
    bool has_id = *after_id == ':';
    unsigned id = **text == 'm' ? (unsigned)getpid() : (unsigned)strtoul(*text, NULL, 10);
    unsigned long long size = strtoull(has_id ? after_id + 1 : *text, text, 10);
    return (struct process){.id = has_id ? id : ABOVE_EVERY_ID + id, .bytes = size * MIB};
}

static int list_from(const char *variable, const struct card *card, unsigned *count,
                     struct process *list)
{
    *count = 0;
    for (char *at = getenv(variable); card->number == 0 && at && *at; at += *at == ',')
        list[(*count)++] = take_process(&at);
    return 0;
}

int nvmlDeviceGetMemoryInfo_v2(struct card *card, struct memory *memory)
{
    if (memory->version != 0x02000028)
        return 1;
    *memory = (struct memory){.total = TOTAL_MIB * MIB, .reserved = RESERVED_MIB * MIB};
    for (char *at = getenv("SIM_PROCESSES"); card->number == 0 && at && *at; at += *at == ',')
        memory->used += take_process(&at).bytes;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct card *card, unsigned *count,
                                            struct process *list)
{
    return list_from("SIM_PROCESSES", card, count, list);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(struct card *card, unsigned *count,
                                               struct process *list)
{
    return list_from("SIM_MPS_CLIENTS", card, count, list);
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(struct card *card, unsigned *count,
                                             struct process *list)
{
    return list_from("SIM_GRAPHICS", card, count, list);
}
