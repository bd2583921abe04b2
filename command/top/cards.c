#include "command/top/cards.h"

#include "command/common/command.h"

#include <utlist.h>

#define SO_NO_CARDS ", so GPUs' totals and other processes are missing."

/* NVML's own limit on a name and on a UUID. */
enum { TEXT_SIZE = 96 };

/* nvmlMemory_v2_t. The first version counts the driver's reserve as used, unlike nvidia-smi. */
struct nvml_memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

static bool read_text(void *handle, const char *function, char text[TEXT_SIZE])
{
    int (*get)(void *, char *, unsigned) = nvml_function(function);
    return get && get(handle, text, TEXT_SIZE) == 0;
}

static void read_memory(void *handle, struct card *card)
{
    int (*get)(void *, struct nvml_memory *) = nvml_function("nvmlDeviceGetMemoryInfo_v2");
    struct nvml_memory memory = {.version = sizeof memory | 2U << 24};
    if (!get || get(handle, &memory) != 0)
        return;
    card->used_bytes = memory.used;
    card->total_bytes = memory.total;
}

static void add_card(struct cards *cards, void *handle, struct text title)
{
    struct card *card = must(malloc(sizeof *card));
    *card = (struct card){.title = title, .users = card_users_read(handle)};
    char text[TEXT_SIZE];
    if (read_text(handle, "nvmlDeviceGetName", text))
        sentence_append(&card->model, "%s", text);
    if (read_text(handle, "nvmlDeviceGetUUID", text))
        sscanf(text, "%*3s-%36s", card->uuid.chars);
    read_memory(handle, card);
    if (!card->users.is_known)
        cards->problem = "NVML does not list the processes of every GPU.";
    LL_APPEND(cards->first, card);
}

/* Returns whether the GPU is divided into MIG instances. */
static bool add_instances(struct cards *cards, void *gpu, unsigned number)
{
    int (*get_limit)(void *, unsigned *) = nvml_function("nvmlDeviceGetMaxMigDeviceCount");
    int (*get)(void *, unsigned, void **) = nvml_function("nvmlDeviceGetMigDeviceHandleByIndex");
    unsigned limit = 0;
    if (!get_limit || !get || get_limit(gpu, &limit) != 0)
        return false;
    bool is_divided = false;
    for (unsigned i = 0; i < limit; i++) {
        void *instance = NULL;
        if (get(gpu, i, &instance) != 0)
            continue;
        struct text title;
        snprintf(title.chars, sizeof title.chars, "GPU %u, MIG %u", number, i);
        add_card(cards, instance, title);
        is_divided = true;
    }
    return is_divided;
}

static void add_gpu(struct cards *cards, unsigned number)
{
    int (*get)(unsigned, void **) = nvml_function("nvmlDeviceGetHandleByIndex_v2");
    void *gpu = NULL;
    struct text title;
    snprintf(title.chars, sizeof title.chars, "GPU %u", number);
    if (!get || get(number, &gpu) != 0)
        cards->problem = "NVML cannot reach every GPU.";
    else if (!add_instances(cards, gpu, number))
        add_card(cards, gpu, title);
}

struct cards *cards_read(void)
{
    static bool has_started;
    struct cards *cards = must(calloc(1, sizeof *cards));
    int (*get_count)(unsigned *) = nvml_function("nvmlDeviceGetCount_v2");
    has_started = has_started || nvml_start();
    unsigned count = 0;
    if (!get_count)
        cards->problem = "NVML is not installed" SO_NO_CARDS;
    else if (!has_started || get_count(&count) != 0)
        cards->problem = "NVML cannot start" SO_NO_CARDS;
    for (unsigned i = 0; i < count; i++)
        add_gpu(cards, i);
    return cards;
}

void cards_free(struct cards *cards)
{
    for (struct card *card = NULL; cards && (card = cards->first); free(card)) {
        cards->first = card->next;
        free(card->users.items);
    }
    free(cards);
}
