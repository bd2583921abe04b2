/* What NVML says of every GPU. */
#pragma once

#include "command/top/card_users.h"

/* A GPU, or one of its MIG instances. */
struct card {
    struct text title;     /* "GPU 0" */
    struct sentence model; /* empty if it is not known */
    struct nvml_uuid uuid;
    uint64_t used_bytes, total_bytes; /* both 0 if they are not known */
    struct card_users users;
    struct card *next;
};

struct cards {
    struct card *first;
    const char *problem; /* what is missing, as a sentence; or NULL */
};

/* Can hang, as any call of NVML can. Only one thread may call it. */
struct cards *cards_read(void);

/* Takes NULL too. */
void cards_free(struct cards *cards);
