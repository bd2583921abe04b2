/*
 * The driver's management library, which alone knows each process's share of a card. Every call
 * needs the loader's lock and hangs along with a GPU, so make it on a thread that can be left
 * behind.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { NVML_PROCESS_LIMIT = 512 };

#define NVML_UNKNOWN_BYTES (~0ULL)

/* nvmlProcessInfo_t, in its second and third versions. In a container the ID may be the host's. */
struct nvml_process {
    unsigned id;
    unsigned long long bytes; /* or NVML_UNKNOWN_BYTES */
    unsigned instances[2];
};

struct nvml_list {
    unsigned count;
    struct nvml_process processes[NVML_PROCESS_LIMIT];
};

/* Under MPS, `direct` has the server, and perhaps its clients too. */
struct nvml_users {
    struct nvml_list direct, mps_clients;
};

/* "01234567-0123-0123-0123-0123456789ab", which NVML writes after "GPU-" or "MIG-". */
struct nvml_uuid {
    char chars[37];
};

/* NULL if the library or the function is missing. NVML's functions return 0 on success. */
void *nvml_function(const char *name);

bool nvml_start(void);

struct nvml_uuid nvml_uuid_of(const uint8_t bytes[16]);

/* The handle of a GPU or a MIG instance, or NULL. */
void *nvml_find_card(struct nvml_uuid uuid);

/* A list is empty if NVML refuses it. nvml_list_users() returns false in that case. */
bool nvml_list_users(void *card, struct nvml_users *users);
void nvml_list_graphics_users(void *card, struct nvml_list *list);

const struct nvml_process *nvml_find_process(const struct nvml_list *list, unsigned id);

/* The only process that computes on the card, besides the server of MPS; or NULL. */
const struct nvml_process *nvml_lone_process(const struct nvml_users *users);
