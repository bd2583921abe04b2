#include "include/gpupool.h"
#include "tests/lending/lending.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/shm.h>

void *unhooked(const char *name)
{
    void *(*real_dlsym)(void *, const char *) = dlsym(dlopen("libdl.so.2", RTLD_NOW), "dlsym");
    return real_dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

size_t vacant(void)
{
    __typeof__(cuMemGetInfo_v2) *get_info = unhooked("cuMemGetInfo_v2");
    size_t bytes = 0;
    size_t total = 0;
    OK(get_info(&bytes, &total));
    return bytes;
}

size_t cached(enum kind kind)
{
    struct gpupool_stats stats;
    gpupool_get_stats(kind == ON_DEVICE ? 0 : GPUPOOL_PINNED, &stats);
    return stats.held_bytes - stats.in_use_bytes;
}

void cache(enum kind kind, size_t size)
{
    enum { COUNT = 8 };
    CUdeviceptr blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = allocate(kind, size / COUNT);
    for (int i = 0; i < COUNT; i++)
        OK(try_free(kind, blocks[i]));
}

size_t a_fifth(void)
{
    return vacant() / 5 / (16 * MIB) * (16 * MIB);
}

void skip_on_a_real_gpu(void)
{
    if (!gpu_is_simulated())
        exit(EXIT_SKIPPED);
}

int notice_of(pid_t process)
{
    struct shm_info table;
    for (int place = shmctl(0, SHM_INFO, (struct shmid_ds *)&table); place >= 0; place--) {
        struct shmid_ds status;
        int id = shmctl(place, SHM_STAT, &status);
        if (id >= 0 && status.shm_cpid == process)
            return id;
    }
    return -1;
}

bool has_notice(pid_t process)
{
    struct shmid_ds status;
    return shmctl(notice_of(process), IPC_STAT, &status) == 0 && !(status.shm_perm.mode & SHM_DEST);
}

struct notice *attach_notice_of(pid_t process)
{
    struct notice *notice = shmat(notice_of(process), NULL, 0);
    CHECK((intptr_t)notice != -1);
    return notice;
}
