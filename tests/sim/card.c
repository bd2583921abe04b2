/* How full each memory is. A process's part comes back once the process has been reaped. */
#include "tests/sim/sim.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TENANT_LIMIT = 256 };

static struct card {
    _Atomic unsigned count;
    struct tenant tenants[TENANT_LIMIT];
} private_card, *card;
static struct tenant *_Atomic own;
static int file = -1;
static uint64_t identity[2];

static struct card *map_card(const char *path)
{
    struct stat status;
    file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (ftruncate(file, sizeof *card) != 0 || fstat(file, &status) != 0)
        abort();
    identity[0] = status.st_ino;
    identity[1] = status.st_dev;
    return mmap(NULL, sizeof *card, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static void open_card(void)
{
    if (card)
        return;
    identity[0] = (uint64_t)getpid();
    const char *path = getenv("SIM_CARD");
    card = path && *path ? map_card(path) : &private_card;
    own = &card->tenants[card->count++ % TENANT_LIMIT];
    own->process = getpid();
}

struct tenant *sim_tenant(pid_t process)
{
    if (!process)
        return own;
    open_card();
    for (struct tenant *at = card->tenants; at < card->tenants + card->count; at++)
        if (at->process == process)
            return at;
    return NULL;
}

static int physical(int memory)
{
    if (memory == SIM_HOST)
        return getenv("SIM_INTEGRATED") ? 0 : SIM_HOST;
    return memory ^ (strcmp(getenv("CUDA_VISIBLE_DEVICES") ?: "", "1,0") == 0);
}

size_t sim_available(int memory)
{
    open_card();
    memory = physical(memory);
    size_t used = 0;
    for (const struct tenant *at = card->tenants; at < card->tenants + card->count; at++)
        if (at->phase < CHECKPOINTED && (at == own || (at->process && getpgid(at->process) >= 0)))
            used += at->used[memory];
    return (memory == SIM_HOST ? SIM_HOST_MEMORY : SIM_DEVICE_MEMORY) - used;
}

static void lock_card(int how)
{
    if (file >= 0)
        flock(file, how);
}

bool sim_charge(int memory, size_t size)
{
    open_card();
    lock_card(LOCK_EX);
    bool fits = size <= sim_available(memory);
    own->used[physical(memory)] += fits ? size : 0;
    lock_card(LOCK_UN);
    return fits;
}

void sim_refund(int memory, size_t size)
{
    own->used[physical(memory)] -= size;
}

CUuuid sim_uuid(int device)
{
    open_card();
    CUuuid uuid;
    memcpy(&uuid, identity, sizeof uuid);
    uuid.bytes[sizeof uuid - 1] = (char)physical(device);
    return uuid;
}
